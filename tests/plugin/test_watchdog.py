"""The watchdog job on the real host."""

import os
import signal
import threading
import uuid

import pytest

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.replies import Reply, call
from dsh_tui.rules.watchdog import CONTINUE_TEXT
from tests.support import wait_for
from tests.support.controlling import endless_reply
from tests.support.hosts import wait_for_events
from tests.support.own_plugin import NO_NUDGES, hosts_with_plugin, kill_plugin, plugin_pid, requests_of, wait_for_report

CUT = Reply("Half of it", max_tokens=True)


def delegating(host, *child_steps):
    word = uuid.uuid4().hex
    host.model.script_child(word, *child_steps)
    return call("subagent", description="Help", prompt=word)


def parent_of(host, *child_steps):
    session = host.create_session(delegating(host, *child_steps))
    host.prompt(session, "Delegate")
    (child,) = wait_for_report(host, session, lambda report: report.children).children
    return session, child.id


def told(host, session, words):
    return sum(words in text for text in requests_of(host, session)[-1].prompts)


def test_a_subagent_is_continued_before_its_parent_hears_of_the_limit(own_host):
    parent, child = parent_of(own_host, CUT, Reply("The whole of it."))
    wait_for(lambda: told(own_host, parent, "The whole of it."))
    assert (told(own_host, child, CONTINUE_TEXT), told(own_host, parent, "ran out of room")) == (1, 0)
    wait_for_report(own_host, parent, lambda report: [one.state for one in report.subagents()] == ["recovered"])


def test_a_second_failure_is_told_to_the_parent_once(own_host):
    parent, child = parent_of(own_host, CUT, CUT, CUT)
    wait_for(lambda: told(own_host, parent, "failed again"))
    kill_plugin(own_host)
    assert own_host.command(parent, "/gate stop")["kind"] == "success"
    own_host.prompt(parent, "And now?")
    wait_for(lambda: told(own_host, parent, "And now?"))
    assert (len(requests_of(own_host, child)), told(own_host, parent, "failed again")) == (2, 1)


def test_a_subagent_is_continued_after_a_restart_and_when_nested():
    with DemoHost(own_plugin=True, config=NO_NUDGES) as host:
        go = threading.Event()
        parent, child = parent_of(host, Reply("Half", max_tokens=True, hold=go), Reply("The whole of it."))
        wait_for(lambda: requests_of(host, child))
        os.kill(plugin_pid(host), signal.SIGSTOP)
        go.set()
        wait_for_events(host, child, "turn/end")
        host.kill()
        (host.home / "cordis.patch.yml").write_text("- {id: subagent, config: {maxDepth: 3}}")
        host.restart()
        host.command(parent, "/gate start")
        wait_for(lambda: told(host, parent, "The whole of it."))
        kill_plugin(host)
        plugin_pid(host)

        _root, middle = parent_of(host, delegating(host, CUT, Reply("From the depths.")))
        wait_for(lambda: requests_of(host, middle) and told(host, middle, "From the depths."))
        assert len(requests_of(host, child)) == 2


@pytest.mark.parametrize("launcher", hosts_with_plugin())
def test_a_continuation_that_ends_with_the_host_is_told_to_the_parent_once(launcher):
    notice = "the host stopped before it had finished"
    with DemoHost(own_plugin=True, config=NO_NUDGES, launcher=launcher()) as host:
        families = []
        for crash in (signal.SIGKILL, signal.SIGTERM):
            at_work, child = parent_of(host, CUT, endless_reply())
            silenced, other_child = parent_of(host, CUT, endless_reply())
            families += [(at_work, child), (silenced, other_child)]
            for parent, continued in families[-2:]:
                wait_for_report(host, continued, lambda report: report.state.recovery.relay == "received")
                wait_for(lambda continued=continued: len(requests_of(host, continued)) == 2)
                wait_for_events(host, parent, "turn/end")
            host.command(silenced, "/gate stop")
            host.kill(crash)
            host.restart()
            host.command(at_work, "/gate start")  # this only loads it
            wait_for(lambda parent=at_work: told(host, parent, notice))
            host.prompt(silenced, "Go on")
            wait_for(lambda parent=silenced: told(host, parent, notice))
        for parent, child in families:
            host.prompt(parent, "And now?")
            wait_for(lambda parent=parent: told(host, parent, "And now?"))
            assert (told(host, parent, notice), len(requests_of(host, child))) == (1, 2)
