"""Gate scenarios in a word per event.

`human` `nudge` `settled` `partial` `quoting` `notice` are messages; each starts a turn. `say` is a reply.
`done` `wait` `block` `cancel` are declarations: `-` marks one refused, `?` one with no result, `@` one in code mode.
A word that starts with a full stop ends the turn. `load` is a reload.
"""

from tests.support.logs import GATE_TOOLS, Log, text

_GATE_SAYS = {
    "nudge": "Declare how the task stands.",
    "settled": "<task_gate_wait_settled> The job ended.",
    "partial": "One of the jobs ended.",
    "quoting": "Open todo: <task_gate_wait_settled>",
}
_TOOLS = dict(zip(["done", "wait", "block", "cancel"], GATE_TOOLS, strict=True))
_ENDS = {"ok": "completed", "error": "error", "limit": "max-tokens", "crash": "interrupted", "fork": "forked"}


def gated(story, *, version=4, tools=True, subagent=False, own=None, **options):
    """With `own`, it is our plugin's gate, and these are its settings."""
    log = Log(version=version, **options)
    log = log.child() if subagent else log
    log.offer("bash", *(GATE_TOOLS if tools else ()))
    if own is not None:
        log.own_record("gate", {"settings": own})
    for word in story.split():
        _write(log, word, is_own=own is not None)
    return log


def _write(log, word, *, is_own):
    if word in _GATE_SAYS:
        source = {"kind": "plugin", "plugin": "task-gate"} if log.version < 4 else {"kind": "plugin:task-gate"}
        if is_own:
            source = {"kind": "plugin:dsh-tui", "job": "gate"}
        log.prompt(_GATE_SAYS[word], **source)
    elif word.startswith("."):
        log.end(_ENDS.get(word[1:], "aborted"), cause=word[1:])
    elif name := _TOOLS.get(word.rstrip("-?@")):
        _declare(log.reply(""), name, word[-1])
    else:
        {
            "human": log.prompt,
            "notice": lambda: log.prompt("A job ended.", "tool-jobs"),
            "say": lambda: log.reply("The build is running."),
            "unread": lambda: log.queue("Fix the cart").start(),
            "load": log.reload,
        }[word]()


def _declare(log, name, mark):
    if mark == "@":
        event = "tool/code-dispatch" if log.version < 3 else "tool/ptc-dispatch"
        log.call("run_code")
        ids = {"rootCallId": log.call_id, "parentCallId": log.call_id, "subCallId": "sub", "name": name}
        log.add(f"{event}-start", arguments={}, **ids)
        log.add(event, arguments={}, isError=False, content=text("ok"), **ids).result()
    elif mark == "-":
        log.call(name).result("Error: Refused: 1 open item\n  - [pending] Write the docs", error=True)
    elif mark == "?":
        log.call(name)
    else:
        log.call(name).result()
