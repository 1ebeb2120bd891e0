"""What can go wrong with a host, each with one plain message. Only `OutcomeUnknown` may have had an effect."""

from collections.abc import Mapping
from typing import ClassVar

from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import N_, _
from dsh_tui.text import one_line


class HostProblem(Problem):
    """A call to a host failed. Each kind has a `template` for its message."""

    template: ClassVar[str]

    def __init__(self, address: str = "", detail: str = "", code: str = "") -> None:
        super().__init__(_(self.template).format(address=address, detail=one_line(detail).rstrip(".")))
        self.address = address
        self.detail = detail  # the host's own words, whole and not yet made printable
        self.code = code


class NoLogin(HostProblem):
    template = N_("No host is logged in. Run `dsh-tui login` with the URL that `dsh web` printed.")


class HostDown(HostProblem):
    template = N_("The host at {address} does not answer. Start `dsh web` there, or check the tunnel to it.")


class TlsFailed(HostDown):
    template = N_(
        "No secure connection to {address}: {detail}. Check the address; for a private CA, set SSL_CERT_FILE to it."
    )


class NotAHost(HostProblem):
    template = N_("{address} does not answer as a known DSH host does ({detail}). Check the address and DSH's version.")


class Unauthorised(HostProblem):
    template = N_(
        "The host at {address} does not accept this login. "
        "Run `dsh-tui login` with the whole URL that `dsh web` last printed, token included."
    )


class Forbidden(HostProblem):
    template = N_(
        "The host at {address} does not trust that name. "
        "Reach it through localhost or a tunnel, or start `dsh web` with --trusted-host."
    )


class SessionNotFound(HostProblem):
    template = N_("The host at {address} does not have this session. Log in to the `dsh web` that runs it.")


class SessionHeld(HostProblem):
    template = N_(
        "Another process holds this session, so the host at {address} cannot act on it. "
        "If that is another `dsh web`, log in to it; otherwise wait until it exits."
    )


class HeadlessSession(SessionHeld):
    """A headless run holds the session.

    For callers that can see the holder: the host's refusal does not say who that is.
    """

    template = N_(
        "A headless DSH process holds this session, and it takes no commands. "
        "Watch it here, and act on it through `dsh web` once that process exits."
    )


class SubagentSession(HostProblem):
    template = N_("This is a subagent's session, which only its parent controls. Attach to the parent session.")


class MigrationFailed(HostProblem):
    template = N_(
        "The host at {address} cannot bring this session up to its own format: {detail}. "
        "Continue it with the DSH version that wrote it."
    )


class LoadFailed(HostProblem):
    template = N_("The host at {address} cannot load this session: {detail}. See the output of `dsh web`.")


class PluginMissing(HostProblem):
    template = N_(
        "The host at {address} has no {detail}. Check the name, and that its plugin is installed and enabled there."
    )


class Unsupported(HostProblem):
    template = N_("The host at {address} cannot do this ({detail}). It needs a newer DSH.")


class StaleCopy(HostProblem):
    template = N_("The host has more of this session than this log, which must be a copy. Use the host's own home.")


class AgentBusy(HostProblem):
    template = N_("The agent cannot take this now: {detail}. Wait for its turn to end, then try again.")


class NoLongerPending(HostProblem):
    template = N_("That request is no longer waiting, so this answer was not used. Check what the session needs now.")


class Refused(HostProblem):
    template = N_("The host refused: {detail}")


class OutcomeUnknown(HostProblem):
    exit_code = Exit.UNKNOWN
    template = N_(
        "The host at {address} gave no answer, and may have acted. Check the session's log before sending this again."
    )


# DSH 0.2 writes session/not-found where 0.1 writes session-not-found.
_BY_CODE: dict[str, type[HostProblem]] = {
    "session-not-found": SessionNotFound,
    "subagent-not-found": SessionNotFound,
    "session-writer-held": SessionHeld,
    "session-migration-required": MigrationFailed,
    "session-agent-busy": AgentBusy,
    "agent-busy": AgentBusy,
}


def refusal(address: str, error: Mapping[str, object]) -> HostProblem:
    """The problem behind an `error` object of either wire."""
    code = str(error.get("code", ""))
    message = str(error.get("message", ""))
    kind = _BY_CODE.get(code.replace("/", "-"), Refused)
    if "owned by subagent routing" in message:
        kind = SubagentSession
    elif message.startswith("resume failed for session"):
        kind = LoadFailed
        message = message.partition(": ")[2]
    return kind(address, message, code)
