"""The rows of the tools that a stock host offers, as it really logs them."""

from fnmatch import fnmatchcase

from dsh_tui.demo.replies import Reply, bash, call
from tests.support import wait_for
from tests.support.hosts import logged_events, wait_for_events


def todos(*statuses):
    return call(
        "todo_write", todos=[{"content": name, "status": status} for name, status in zip("AB", statuses, strict=True)]
    )


STEPS = [
    (call("write", file_path="a.py", content="one\ntwo\n"), "write | a.py +2 | ✓"),
    (call("edit", file_path="a.py", old_string="two", new_string="2\n3"), "edit | a.py +2 −1 | ✓"),
    (call("write", file_path="a.py", content="one\n2\n"), "write | a.py −1 | ✓"),
    (
        call("edit", file_path="a.py", old_string="nine", new_string="9"),
        "edit | a.py · old_string was not found* | ✗ error",
    ),
    (call("read", file_path="a.py", offset=2, limit=1), "read | a.py:2-2 | ✓"),
    (call("grep", pattern="one", include="*.py"), "grep | one in *.py · 1 match | ✓"),
    (call("glob", pattern="**/*.py"), "glob | **/*.py · 1 match | ✓"),
    (todos("in_progress", "pending"), "todo | 2 todos → A | ✓"),
    (todos("completed", "in_progress"), "todo | ✓ A → B | ✓"),
    (bash("python -c '{}[1]'"), "bash | python -c '{}[1]' · KeyError: 1 | ✗ exit 1"),
    (bash("kill -9 $$"), "bash | kill -9 $$ | ✗ SIGKILL"),
    (bash("sleep 600", run_in_background=True), "bash | sleep 600 | ✗ SIGTERM"),
    (bash("sleep 0.5; exit 4", timeoutMs=50), "bash | sleep 0.5; exit 4 | ✗ exit 4"),
    (call("job_list"), "job_list | *sleep 600* | ✓"),
    (call("get_goal"), "get_goal | none | ✓"),
    (call("working_directory"), "cd | /* | ✓"),
    (call("present", files=[{"path": "a.py"}]), "present | a.py | ✓"),
    (call("skill", name="no-such"), "skill | no-such · * | ✗ error"),
    (call("schedule_list"), "schedule | list* | ✓"),
    (call("schedule_create", title="T", prompt="P", after_seconds=0), "schedule | create T · P · * | ✗ error"),
    (call("list_agents"), "list_agents | * | ✓"),
]


def rows_of(host, cli, session_id):
    return cli("log", session_id, "--json", "--home", host.home).json_lines


def said(row):
    return f"{row['label']} | {row['summary']} | {row['outcome']}"


def test_each_tool_says_what_matters(stock_host, cli, tmp_path):
    def kill_the_sleeper(_request):
        stock_host.model.script(session_id, Reply("Done."))
        jobs = {job["data"]["label"]: job["data"] for job in logged_events(stock_host, session_id, "job/registered")}
        return call("job_kill", job_id=jobs["sleep 600"]["jobId"])

    steps = [step for step, _expected in STEPS]
    session_id = stock_host.create_session(call("working_directory", cd=str(tmp_path)), *steps, kill_the_sleeper)
    stock_host.prompt(session_id, "Try each tool")
    wait_for_events(stock_host, session_id, "turn/end")
    wait_for(lambda: not any(row["open"] for row in rows_of(stock_host, cli, session_id)))
    rows = rows_of(stock_host, cli, session_id)
    _cd, *calls, _kill = [row for row in rows if "tool" in row]
    for (_step, expected), row in zip(STEPS, calls, strict=True):
        assert fnmatchcase(said(row), expected.replace("[", "[[]")), said(row)
    assert [row["summary"] for row in rows if row["summary"].startswith(("{", "<"))] == []


def test_failures_under_the_minimal_preset(stock_host, cli, tmp_path):
    request = {"cwd": str(tmp_path), "agentPreset": "minimal"}
    session_id = stock_host.with_client(lambda client: client._wire.session_call("create", request))["sessionId"]
    commands = ("true", "echo no such thing; false", "exit 7")
    stock_host.model.script(session_id, *(call("bash", command=command) for command in commands), Reply("Done."))
    stock_host.prompt(session_id, "Try")
    wait_for_events(stock_host, session_id, "turn/end")
    outcomes = [row["outcome"] for row in rows_of(stock_host, cli, session_id) if "tool" in row]
    assert outcomes == ["✓", "✗ exit 1", "✗ exit 7"]
