"""Everything about one node of a supervised task, starting with why it is not running."""

from dsh_tui.dag.graph import Graph
from dsh_tui.dag.model import Mark
from dsh_tui.i18n import _
from dsh_tui.state.needs import pause_reason
from dsh_tui.state.task.history import Attempt
from dsh_tui.state.task.records import Check, ReviewJob, epoch_ms
from dsh_tui.state.task.status import PlanNode, TaskStatus
from dsh_tui.state.task.words import attempt_text, word
from dsh_tui.state.usage import node_spend
from dsh_tui.text import Line, Span, dotted, if_any, one_line, verbatim
from dsh_tui.timeline.rows import Rows
from dsh_tui.timeline.summary import change_line
from dsh_tui.units import clock, duration
from dsh_tui.views.document import Document, Link, ToEvent, ToSession, ViewContext, heading, paragraph
from dsh_tui.views.plan import PlanGraph
from dsh_tui.views.task_notes import mark_of, review_lines
from dsh_tui.views.usage import spend_line


def inspect(context: ViewContext, plan_graph: PlanGraph | None, node_id: str, rows: Rows | None) -> Document:
    drawn = plan_graph and next((node for node in plan_graph.nodes if node.id == node_id), None)
    if not (plan_graph and drawn):
        return [[(_("This node is no longer in the plan."), "dim")]]
    if plan_graph.task:
        return _supervised(context, plan_graph.task, Graph(plan_graph.nodes), node_id, rows)
    mark = plan_graph.marks[node_id]
    needs = if_any(_("It depends on {nodes}."), nodes=", ".join(drawn.depends_on))
    return [[(f"{mark.glyph} {mark.label}", mark.tone)], *paragraph(f"{drawn.title}\n{needs}", indent="")]


def _supervised(
    context: ViewContext, task_status: TaskStatus, graph: Graph, node_id: str, rows: Rows | None
) -> Document:
    nodes = {node.stage.id: node for node in task_status.nodes}
    node = nodes[node_id]
    mark = mark_of(node)
    document: Document = [
        [(f"{mark.glyph} {mark.label}", mark.tone), ("  " + one_line(node.stage.title), "bold")],
        *_why(context, task_status, node, nodes),
        *paragraph(node.stage.description or "", "dim", indent=""),
    ]
    if node_id in graph.critical_path:
        document.append([("★ " + _("on the critical path"), "dim")])
    attempts = [attempt for attempt in task_status.history.attempts if attempt.node == node_id]
    jobs = [job for job in task_status.jobs if job.kind == "stage" and job.stage_id == node_id]
    sections: list[tuple[str, Document]] = [
        (_("Depends on"), _dependencies(node, nodes, set(graph.redundant(node_id)))),
        (_("Criteria"), _criteria(task_status, node)),
        (_("Files"), paragraph("\n".join(node.stage.write_paths))),
        (_("Check"), _checks(task_status, node)),
        (_("The agent's report"), paragraph(node.run.evidence if node.run else "")),
        (_("Why it was reworked"), _reworks(task_status, node)),
        (_("Cost"), _cost(context, task_status, node_id)),
        (_("Attempts"), [_attempt(attempt, context) for attempt in attempts]),
        (
            _("Reviews"),
            [line for job in jobs for line in review_document(job)] or _early_verdicts(task_status, node_id),
        ),
        (_("Events"), _events(rows, node_id, attempts) if rows else []),
    ]
    return document + [line for title, body in sections if body for line in (*heading(title), *body)]


def _why(context: ViewContext, task_status: TaskStatus, node: PlanNode, nodes: dict[str, PlanNode]) -> Document:
    task = task_status.task
    status = node.run.status if node.run else None
    if status == "reviewing" and task_status.review:
        # Our plugin reviews several nodes at once.
        own = (job for job in task_status.jobs if job.open and job.kind == "stage" and job.stage_id == node.stage.id)
        return [*review_lines(next(own, task_status.review), task_status, context)]
    reasons = []
    if status in ("passed", "user-released"):
        return []
    if not task_status.approved:
        reasons.append(_("The plan is not approved."))
    elif not task.enabled:
        reasons.append(_("The supervisor is off."))
    elif task.phase == "paused":
        reasons.append(_("The task is paused: {reason}.").format(reason=pause_reason(task.pause_reason)))
    elif context.report.live is False:
        reasons.append(_("No host holds the session."))
    elif task_status.stalled:
        reasons.append(_("The task will not go on until it is resumed."))
    elif task_status.review and not task_status.armed:
        reasons.append(_("Nothing else runs during a review."))
    elif status == "awaiting-integration":
        reasons.append(_("Its worker is done; the main agent has yet to report it for review."))
    elif node.ready and task.is_ours:
        reasons.append(_("It starts as soon as a worker is free and no other node may write its files."))
    elif node.ready:
        reasons.append(_("Nothing blocks it; the agent has not started it yet."))
    unmet = [name for name in node.depends_on if name not in nodes or nodes[name].label not in ("passed", "released")]
    if unmet and node.run:
        reasons.append(_("It waits for {nodes}.").format(nodes=one_line(", ".join(unmet))))
    return [[(reason, "warn")] for reason in reasons]


def _dependencies(node: PlanNode, nodes: dict[str, PlanNode], redundant: set[str]) -> Document:
    document: Document = []
    for name in node.depends_on:
        if name in nodes:
            mark = mark_of(nodes[name])
        else:
            mark = Mark("✗", "bad", _("not in the plan"))
        note = _("redundant, not drawn") if name in redundant else ""
        details = dotted(one_line(name), (mark.label, mark.tone), (note, "dim"))
        document.append([(f"  {mark.glyph} ", mark.tone), *details])
    return document


def _criteria(task_status: TaskStatus, node: PlanNode) -> Document:
    cited = [f"{each.id}: {each.text}" for each in task_status.criteria if each.id in node.stage.criterion_ids]
    return paragraph("\n".join([*cited, *node.stage.criteria]))


def _checks(task_status: TaskStatus, node: PlanNode) -> Document:
    """The command, then each run of it, the latest first."""
    command = node.stage.check
    if not command and task_status.task.is_ours:
        return paragraph(_("This node has no check."), "dim")
    if not command:
        return []
    document: Document = [[("  $ ", "dim"), (line, "accent")] for line in verbatim(command).split("\n")]
    for check in reversed(task_status.history.checks.get(node.stage.id, [])):
        if check.command == command:
            document += [_check_title(check), *paragraph(check.output, "dim", indent="    ")]
    return document


def _check_title(check: Check) -> Line:
    if check.timed_out:
        ending = _("timed out")
    elif check.exit_code is None:
        ending = _("killed")
    else:
        ending = _("exit {code}").format(code=check.exit_code)
    outcome: Span = ("✓ " + ending, "good") if check.passed else ("✗ " + ending, "bad")
    occasion = _("before completion") if check.final else attempt_text(check.attempt)
    return [("  " + clock(check.time) + " ", "dim"), *dotted(occasion, outcome, (duration(check.milliseconds), "dim"))]


def _reworks(task_status: TaskStatus, node: PlanNode) -> Document:
    name = node.stage.id
    causes = [(rework.root, rework.reason) for rework in task_status.history.reworks if name in rework.next_attempts]
    for repair in task_status.task.repair_history:
        if name in repair.affected_node_ids:
            root = name if name in repair.root_node_ids else ", ".join(repair.root_node_ids)
            causes.append((root, repair.reason))
    if not causes and node.run and node.run.findings:
        return paragraph(node.run.findings)
    if not causes and node.run and node.run.attempt > 1 and not task_status.task.is_ours:
        return paragraph(_("No reason is logged. Resuming a running node also starts it over."), "dim")
    document: Document = []
    for root, reason in causes:
        if root != name:
            reason = _("Because {root} was reworked: {reason}").format(root=root, reason=reason)
        document += paragraph(reason)
    return document


def _cost(context: ViewContext, task_status: TaskStatus, node_id: str) -> Document:
    spend = node_spend(context.report, task_status, node_id)
    if not spend.fresh_tokens:
        return []
    return [[("  ", ""), *spend_line(spend)]]


def _attempt(attempt: Attempt, context: ViewContext) -> Line | Link:
    target: ToSession | ToEvent = ToEvent(attempt.first_position)
    who = _("the main agent")
    if attempt.worker:
        target = ToSession(attempt.worker)
        who = _("a worker")
    worked = ""
    if attempt.work:
        worked_ms = sum((end or context.work_until) - start for start, end in attempt.work)
        worked = _("worked {time}").format(time=duration(worked_ms))
    in_all = _("{time} in all").format(time=duration((attempt.ended or context.work_until) - attempt.started))
    details = dotted(attempt_text(attempt.number), word(attempt.status), who, worked, (in_all, "dim"))
    return Link([("  " + clock(attempt.started) + " ", "dim"), *details], target)


def _review_outcome(job: ReviewJob) -> str:
    if job.decision:
        return job.decision.verdict
    if job.open:
        return "reviewing"
    return job.status


def review_document(job: ReviewJob) -> Document:
    started = epoch_ms(job.started_at)
    finished = epoch_ms(job.finished_at)
    took = finished - started if started and finished else None
    attempt = attempt_text(job.node_attempt) if job.node_attempt else None
    details = dotted(attempt, word(_review_outcome(job)), (duration(took), "dim"))
    title: Line = [("  " + clock(started or 0) + " ", "dim"), *details]
    document: Document = [title]
    if job.reviewer_session_id:
        document = [Link(title, ToSession(job.reviewer_session_id))]
    document += paragraph("\n".join(f"! {test}" for test in job.weakened), "warn", indent="    ")
    if job.decision:
        document += paragraph(job.decision.finding, indent="    ")
        for requirement in job.decision.requirements:
            finding = one_line(requirement.finding, 2000)
            document.append(
                [("    ", ""), *dotted(word(requirement.status), one_line(requirement.requirement), (finding, "dim"))]
            )
    elif job.fault:
        document += paragraph(f"{job.fault.code}: {job.fault.message}", "bad", indent="    ")
    return document


def _early_verdicts(task_status: TaskStatus, node_id: str) -> Document:
    """Before the supervisor recorded its review jobs, it kept only their verdicts."""
    document: Document = []
    for verdict in task_status.history.verdicts.values():
        if verdict.stage_id == node_id and not verdict.job_id:
            document += [[("  ", ""), word(verdict.verdict)], *paragraph(verdict.finding, indent="    ")]
    return document


def _events(rows: Rows, node_id: str, attempts: list[Attempt]) -> Document:
    """From its first attempt on: an earlier task may have had a node of the same name."""
    return [
        Link(
            [("  " + clock(rows.seconds[row] * 1000) + " ", "dim"), *change_line(change)], ToEvent(rows.positions[row])
        )
        for row, change in list(rows.changes.items())
        if attempts and row < len(rows) and rows.positions[row] >= attempts[0].first_position
        if change.subject == node_id and change.kind in ("node", "check", "review", "fault")
    ]
