"""The shape of dsh-task-control's state file."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from dsh_tui.state.pause import ControlPause
from dsh_tui.state.session import Call, CutCall


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Tool(_Record):
    name: str
    call_id: str = ""
    arguments: str = "{}"


class ControlRecord(_Record):
    paused: bool
    forced: bool = False
    interrupted_tool: _Tool | None = None
    deferred_tools: list[_Tool] | None = None
    updated_at: int = 0

    def pause(self) -> ControlPause | None:
        """Its tools are those that make `/resume` ask for `confirm`."""
        tools = [self.interrupted_tool] if self.forced else self.deferred_tools or []
        cut = [CutCall(Call(tool.call_id, tool.name, tool.arguments), started=self.forced) for tool in tools if tool]
        return ControlPause(self.forced, cut, self.updated_at) if self.paused else None
