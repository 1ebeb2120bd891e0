from dsh_tui.state.pause import OwnPause, cut_by
from tests.support.logs import Log


def test_a_pause_keeps_the_call_that_it_cut_though_a_job_woke_the_agent_at_once():
    log = Log().prompt().call(command="migrate").result(error=True, code="ABORTED").end("aborted")
    state = log.prompt("The job has ended").end("aborted").report().state
    note_from_before_the_end = OwnPause(1, "force", 0, "holding")
    assert [cut.call.gist for cut in cut_by(note_from_before_the_end, state)] == ["migrate"]
