"""What the scripted model is asked, and what it can answer."""

import threading
import uuid
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class ScriptedCall:
    """A tool call in a scripted reply."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")


@dataclass(frozen=True)
class Reply:
    """One step of the model. Without calls it ends the turn."""

    text: str = ""
    reasoning: str = ""
    calls: tuple[ScriptedCall, ...] = ()
    max_tokens: bool = False
    status: int = 200
    """Anything else is an HTTP error. The host retries 429 and 503, and each retry takes a step."""
    cut: bool = False
    """Close the stream after the text, with no ending."""
    delay: float = 0
    """Seconds between two streamed pieces."""
    hold: threading.Event | None = None
    """Stream the reasoning and the text, then wait for this before the calls and the ending."""


def call(name: str, /, **arguments: Any) -> Reply:
    """A step that calls one tool."""
    return Reply(calls=(ScriptedCall(name, arguments),))


def bash(command: str, description: str = "Run a command", **arguments: Any) -> Reply:
    return call("bash", command=command, description=description, **arguments)


def write(path: str, content: str) -> Reply:
    return call("write", file_path=path, content=content)


def edit(path: str, old: str, new: str) -> list[Reply]:
    """Two steps, since the host lets a model edit only a file that it has read."""
    return [call("read", file_path=path), call("edit", file_path=path, old_string=old, new_string=new)]


def afresh(reply: Reply) -> Reply:
    """The same step with new ids for its calls, which the host wants when a step is taken again."""
    return replace(reply, calls=tuple(ScriptedCall(each.name, each.arguments) for each in reply.calls))


@dataclass(frozen=True)
class Request:
    """What the host sent to the scripted model."""

    session_id: str
    body: dict[str, Any]

    @property
    def prompts(self) -> list[str]:
        """Every text in the user's role, oldest first: typed by a person, or added by the host or a plugin."""
        return [block["text"] for block in self.blocks("user") if block["type"] == "text"]

    @property
    def tools(self) -> set[str]:
        """The names of the tools on offer."""
        return {tool.get("function", tool)["name"] for tool in self.body["tools"]}

    def blocks(self, role: str) -> list[dict[str, Any]]:
        contents = (message["content"] for message in self.body["messages"] if message["role"] == role)
        return [block for content in contents for block in _as_blocks(content)]


def _as_blocks(content: str | list[dict[str, Any]] | None) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content or []
