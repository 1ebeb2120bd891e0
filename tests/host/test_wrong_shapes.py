"""A reply of the wrong shape is a problem with a name, never the end of the program."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from dsh_tui.host import errors
from dsh_tui.host.client import HostClient
from dsh_tui.store.logins import Login
from dsh_tui.terminal.crash import crash_report

CALLS = {
    "sessions": (),
    "projections": ("session-1",),
    "load_commands": ("session-1",),
    "load_and_execute": ("session-1", "/plan"),
}


@pytest.mark.parametrize("spelling", ["/", "."])
@pytest.mark.parametrize(
    "value",
    [
        None,
        7,
        "text",
        [7],
        {"items": 7, "projections": 7, "values": 7},
        {"items": [7], "projections": [], "values": []},
    ],
)
async def test_each_call_refuses_a_value_of_the_wrong_shape(spelling, value):
    async def answer(request):
        method = request.match_info["method"]
        if spelling not in method and not method.startswith("commands"):
            raise web.HTTPNotFound
        return web.json_response({"result": {"ok": True, "value": value}})

    app = web.Application()
    app.router.add_post("/api/{method:.*}", answer)
    async with TestServer(app) as server, HostClient(Login(f"http://127.0.0.1:{server.port}")) as client:
        for name, arguments in CALLS.items():
            with pytest.raises(errors.HostProblem):
                await getattr(client, name)(*arguments)


def test_a_crash_report_names_the_error_inside_a_group():
    group = ExceptionGroup("tasks", [ExceptionGroup("inner", [KeyError("secret")])])
    report = crash_report(group)
    assert report.endswith("KeyError")
    assert "secret" not in report
