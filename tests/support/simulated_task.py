"""Our plugin's task with no host: the rules decide, and each record goes through JSON and the real fold."""

import msgspec

from dsh_tui.log.decode import decode
from dsh_tui.rules.task import commands, controller, prompts, reviews, tools
from dsh_tui.rules.task.plans import PlannedNode
from dsh_tui.rules.task.transition import Transition
from dsh_tui.state.fold import apply
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.records import OWN_NAMESPACE, Check
from dsh_tui.store.settings import TaskSettings


class SimulatedTask:
    def __init__(self, **settings):
        self.settings = TaskSettings(**settings)
        self.state = SessionState()
        self.now = 1_790_000_000_000
        self.lines = []
        self.prompts = []
        self._log({"type": "session", "id": "session-main", "version": 4})
        self.commit(commands.new_task(self.state, self.settings, self.now, "Build a converter", approved=False))

    @property
    def history(self):
        return self.state.supervisor.current

    @property
    def task(self):
        return self.history.task

    @property
    def work(self):
        return controller.wanted_work(self.state)

    def step(self):
        return Transition(self.state, self.settings, self.now)

    def commit(self, step):
        if update := step.record():
            self.now += 1000
            record = {"namespace": OWN_NAMESPACE, "kind": "update", "payload": update}
            self._log({"type": "extension/record", "seq": len(self.lines) - 1, "time": self.now, "data": record})
        return update

    def do(self, rule, *arguments, **options):
        """Apply a rule, and let the controller move on as far as it can."""
        step = self.step()
        rule(step, *arguments, **options)
        self.commit(step)
        self.advance(idle=False)

    def advance(self, *, idle):
        while True:
            step = self.step()
            assignment = controller.advance(step, idle=idle)
            changed = self.commit(step)
            if assignment:
                self.prompts.append(prompts.for_main(self.history, assignment))
                return assignment
            if not changed:
                return None

    def command(self, line):
        self.do(commands.control, commands.parse_line(line))

    def submit(self, nodes):
        self.do(tools.submit_plan, tools.PlanArguments(msgspec.convert(nodes, list[PlannedNode])))

    def finish(self, work, *, well=True, verdict=None, doubts=()):
        """End a piece of work, well or badly."""
        if work.kind == "worker":
            self.prompts.append(prompts.for_worker(self.history, work.subject))
            if well:
                self.do(tools.report_node, tools.ReportArguments(work.subject, "Done."), own_node=work.subject)
            else:
                self.do(controller.worker_ended, work.subject, "", "It failed.")
        elif work.kind == "check":
            self.do(controller.node_checked, work.subject, self._check(work.subject, well), list(doubts))
        elif work.kind == "final-checks":
            checks = [self._check(node_id, well, final=True) for node_id in self.history.nodes.stages]
            self.do(controller.all_checked, [check for check in checks if check], list(doubts))
        else:
            self.prompts.append(prompts.for_reviewer(self.history, self.state.supervisor.jobs[work.subject], ""))
            if well or verdict:
                self.do(lambda step: reviews.decide(step, step.job(work.subject), verdict or "pass", "Found."))
            else:
                self.do(lambda step: reviews.fail(step, step.job(work.subject), "timeout", "Too slow."))

    def run_well(self, nodes):
        """Have everyone do as they are told, until the task ends or waits for a person."""
        while self.task.under_way:
            if work := self.work:
                self.finish(work[0])
                continue
            assignment = self.advance(idle=True)
            if assignment is None:
                assert self.work or not self.task.under_way, "it is under way, but nothing would ever happen"
            elif assignment.kind == "plan":
                self.submit(nodes)
            elif assignment.kind == "node":
                self.do(tools.report_node, tools.ReportArguments(assignment.node, "Done."))
            else:
                self.do(tools.request_completion, tools.CompletionArguments("Done."))

    def _check(self, node_id, well, *, final=False):
        nodes = self.history.nodes
        command = nodes.stages[node_id].check
        return command and Check(node_id, nodes.runs[node_id].attempt, command, 0 if well else 1, final=final)

    def _log(self, event):
        self.lines.append(msgspec.json.encode(event))
        apply(self.state, decode(self.lines[-1]))


def planned(name, *depends_on, **fields):
    return {"id": name, "title": name, "criteria": ["It works"], "depends_on": depends_on, "check": "true"} | fields


def layers(count):
    """A plan four nodes wide. Every fourth node is for the main agent."""
    return [
        planned(f"n{at:03}", *([f"n{at - 4:03}"] if at >= 4 else []), files=[f"f{at:03}"] if at % 4 else [])
        for at in range(count)
    ]
