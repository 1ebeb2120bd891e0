"""The one optional config file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.log.tail import Stamp
from dsh_tui.state.gate import GateSettings
from dsh_tui.store.folders import config_dir


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every table in config.toml. An unknown key is an error."""

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: type, schema_of: Any) -> Any:
        """Describe the table to pydantic, which does not know msgspec's structs."""
        from pydantic_core import core_schema

        fields = {
            field.name: core_schema.typed_dict_field(schema_of.generate_schema(field.type), required=field.required)
            for field in msgspec.structs.fields(cls)
        }
        keys = core_schema.typed_dict_schema(fields, extra_behavior="forbid")
        return core_schema.no_info_after_validator_function(lambda values: cls(**values), keys)


class Machine(_Table, frozen=True):
    """How to reach another machine."""

    # What to give `ssh`, if that is not the machine's name here.
    ssh: str | None = None
    command: str = "dshmon"
    home: str | None = None


class Notifications(_Table, frozen=True):
    """The ways in which a screen calls for the user."""

    bell: bool = True
    title: bool = True
    terminal: bool = True


class Price(_Table, frozen=True):
    """What a model costs, in USD for a million tokens. Cached tokens cost as much as input, by default."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        for price in (self.input, self.output, self.cache_read, self.cache_write):
            if not 0 <= (price or 0) < float("inf"):
                raise ValueError(_("a price must be a number, and not below zero"))


# The records call a node's review `stage`, so that name is taken too.
ReviewKind = Literal["planning", "plan", "progress", "node", "stage", "completion"]


class TaskSettings(_Table, frozen=True):
    """How our plugin runs a supervised task."""

    # With none, the main agent does every node.
    workers: int = 4
    reviews: tuple[ReviewKind, ...] = ("planning", "plan", "progress", "node", "completion")
    # By default the session's own.
    reviewer_model: str | None = None
    max_attempts: int = 3
    check_timeout_sec: float = 600
    review_timeout_sec: float = 600

    def __post_init__(self) -> None:
        if not 0 <= self.workers <= 8:
            raise ValueError(_("workers must be from 0 to 8, which is as many as the host runs at once"))
        if self.max_attempts < 1:
            raise ValueError(_("max_attempts must be at least 1"))
        if not all(0 < seconds <= 86_400 for seconds in (self.check_timeout_sec, self.review_timeout_sec)):
            raise ValueError(_("a time limit must be above zero, and at most a day"))


class OwnGateSettings(GateSettings, _Table, frozen=True, forbid_unknown_fields=True):
    """Our plugin's gate. By default it leaves subagents alone, and soon gives up on a model that never declares."""

    scope: Literal["roots", "all"] = "roots"
    max_undeclared_turns: float = 5

    def __post_init__(self) -> None:
        for key, value in msgspec.structs.asdict(self).items():
            if not isinstance(value, str) and not 0 <= value < 1e9:
                raise ValueError(_("{key} must be a number, and not below zero").format(key=key))


class WatchdogSettings(_Table, frozen=True):
    enabled: bool = True


class BudgetSettings(_Table, frozen=True):
    """In USD: for each session with its subagents, and for all sessions in a day."""

    session: float | None = None
    day: float | None = None

    def __post_init__(self) -> None:
        if not all(usd is None or 0 < usd < float("inf") for usd in (self.session, self.day)):
            raise ValueError(_("a budget must be an amount above zero"))


class Settings(_Table, frozen=True):
    """All of config.toml."""

    home: str | None = None
    language: Literal["auto", "en", "zh"] = "auto"
    theme: Literal["dark", "light", "colour-blind"] = "dark"
    ascii: bool = False
    mouse: bool = True
    keys: dict[str, str] = {}
    notifications: Notifications = Notifications()
    machines: dict[str, Machine] = {}
    task: TaskSettings = TaskSettings()
    gate: OwnGateSettings = OwnGateSettings()
    watchdog: WatchdogSettings = WatchdogSettings()
    budget: BudgetSettings = BudgetSettings()
    # By MODEL, or by PROVIDER/MODEL.
    prices: dict[str, Price] = {}


def settings_path() -> Path:
    return config_dir() / "config.toml"


def _with_flat_keys(document: dict[str, Any]) -> dict[str, Any]:
    """Actions' names have dots in them, and unless a name is quoted TOML reads it as tables."""

    def flat(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in table.items():
            if isinstance(value, dict):
                yield from flat(value, f"{prefix}{name}.")
            else:
                yield prefix + name, value

    keys = document.get("keys")
    if not isinstance(keys, dict):
        return document
    return document | {"keys": dict(flat(keys, ""))}


_current: tuple[Stamp | None, Settings, str | None] = (None, Settings(), None)


def current_settings() -> Settings:
    """The config as it is now, for a process that runs for long. It is the same object until the file changes."""
    global _current
    try:
        stamp = Stamp.of(settings_path().stat())
    except OSError:
        stamp = None
    stamp_before, settings, _fault = _current
    if stamp != stamp_before:
        # Every command reports a faulty config as it starts. One that breaks later leaves the settings as they were.
        try:
            _current = (stamp, load_settings(), None)
        except UsageProblem as problem:
            _current = (stamp, settings, str(problem))
    return _current[1]


def current_fault() -> str | None:
    """What was wrong with the file when `current_settings` last read it."""
    return _current[2]


def load_settings() -> Settings:
    path = settings_path()
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise UsageProblem(f"{path}: {error.strerror}") from None
    import tomllib

    try:
        document = _with_flat_keys(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise UsageProblem(_("{path} is not UTF-8. Save it again as UTF-8.").format(path=path)) from None
    except tomllib.TOMLDecodeError as error:
        raise UsageProblem(f"{path}: {error}") from None
    with suppress(msgspec.ValidationError):
        return msgspec.convert(document, Settings)
    return _read_leniently(document, path)


def _read_leniently(document: dict[str, Any], path: Path) -> Settings:
    """pydantic takes "4" for 4, and names every fault by its key. But importing it doubles a command's time."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Settings).validate_python(document)
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            message = _("no such setting") if fault["type"] == "extra_forbidden" else fault["msg"]
            lines.append(f"{path}: {key}: {message}")
        raise UsageProblem("\n".join(lines)) from None
