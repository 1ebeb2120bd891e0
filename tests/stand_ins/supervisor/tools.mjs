// The tools with which the model plans a task and works through it.
import { randomUUID } from 'node:crypto'
import { addTool, eventsOf, isHuman, message } from '../common.mjs'
import { affectedBy, changeRuns, nextAttempts, readyIds, runOf } from './graph.mjs'
import { now, writeRecord } from './ledger.mjs'
import { proposeRepair } from './repair.mjs'
import { queueReview } from './review.mjs'
import { demand } from './runtime.mjs'
import { mainIdOf, runChild } from './sessions.mjs'

const WORKER_TOOLS = ['bash', 'read', 'write', 'edit']

export function addTaskTools(ctx, supervise) {
  const tool = (name, description, phase, run) =>
    addTool(ctx, name, description, async (args, exec) => {
      const supervisor = supervise(ctx.agents.get(mainIdOf(exec.agent.id)))
      demand(!phase || (supervisor.task?.enabled && supervisor.task.phase === phase), `The task is not ${phase}.`)
      const result = await run(supervisor, args, exec)
      if (phase && supervisor.review) exec.concludeTurn()
      return JSON.stringify(result ?? { phase: supervisor.task.phase, readyNodeIds: readyIds(supervisor.task) })
    })
  tool('task_submit_plan', 'Submit criteria and stages for review.', 'planning', submitPlan)
  tool('task_start_node', 'Start the ready node stage_id.', 'active', startNode)
  tool('task_delegate_nodes', 'Give each of node_ids to a worker, and wait for all.', 'active', delegate)
  tool('task_report_stage', 'Submit the evidence for stage_id for review.', 'active', reportStage)
  tool('task_rework_node', 'Reopen stage_id and its descendants, for a reason.', 'active', rework)
  tool('task_request_completion', 'Submit the evidence for the whole task for review.', 'active', requestCompletion)
  tool('task_propose_repair', 'Propose to redo root_node_ids of the complete task.', 'complete', repair)
  tool('task_propose_draft', 'Draft a task from a title, requirements and open questions.', null, draft)
}

function submitPlan(supervisor, { criteria, stages }) {
  const proposal = { criteria, stages }
  queueReview(supervisor, { kind: 'plan', stageId: 'plan', evidence: JSON.stringify(proposal), proposal })
}

function startNode(supervisor, { stage_id: id }) {
  const { task, agent } = supervisor
  demand(readyIds(task).includes(id), `Node ${id} is not ready.`)
  supervisor.update({ nodeRuns: changeRuns(task, [id], started(agent.id)) })
}

const started = (sessionId) => ({ status: 'running', sessionId, startedAt: now(), finishedAt: undefined })

async function delegate(supervisor, { node_ids: ids }, { signal }) {
  const { task } = supervisor
  demand(ids.every((id) => readyIds(task).includes(id)), 'Not every node is ready.')
  const assign = (run) => (ids.includes(run.id) ? { ...run, ...started(`task-node-${randomUUID()}`) } : run)
  supervisor.update({ nodeRuns: task.nodeRuns.map(assign) })
  const endings = await Promise.all(ids.map((id) => runWorker(supervisor, id, signal)))
  signal.throwIfAborted()
  if (endings.every((reason) => reason.kind === 'completed')) {
    const returned = { status: 'awaiting-integration', integrationAfterSeq: supervisor.seq }
    return supervisor.update({ nodeRuns: changeRuns(supervisor.task, ids, returned) })
  }
  supervisor.armed = false
  supervisor.update({ phase: 'paused', nodeRuns: changeRuns(supervisor.task, ids, { status: 'awaiting-user' }) })
}

function runWorker(supervisor, nodeId, signal) {
  const { task, agent } = supervisor
  const { sessionId, attempt } = runOf(task, nodeId)
  const { title } = task.stages.find((stage) => stage.id === nodeId)
  return runChild(supervisor, {
    id: sessionId,
    label: title,
    prompt: message(`Work on ${nodeId} for ${agent.id}`, { kind: 'task-node-worker' }),
    binding: { mainSessionId: agent.id, taskId: task.id, planVersion: task.planVersion, nodeId, attempt },
    equip: (own) => own.tools.restrict({ allow: WORKER_TOOLS }),
    signal,
  })
}

function reportStage(supervisor, { stage_id: stageId, evidence }) {
  const { task } = supervisor
  const isBusy = ['running', 'awaiting-integration'].includes(runOf(task, stageId)?.status)
  demand(isBusy || readyIds(task).includes(stageId), `Node ${stageId} cannot be reported.`)
  queueReview(supervisor, { kind: 'stage', stageId, evidence })
}

function rework(supervisor, { stage_id: id, reason }) {
  const { task } = supervisor
  demand(runOf(task, id), `There is no node ${id}.`)
  const ids = affectedBy(task, [id])
  const nodes = ids
    .map((each) => runOf(task, each))
    .map(({ id, attempt, status, reviewSeq }) => ({ id, attempt, status, nextAttempt: attempt + 1, reviewSeq }))
  supervisor.update({ nodeRuns: nextAttempts(task, ids, supervisor.seq), lastReview: null })
  return { task: supervisor.task, readyNodeIds: readyIds(supervisor.task), reason, rework: { nodes } }
}

function requestCompletion(supervisor, { evidence }) {
  demand(supervisor.task.nodeRuns.every((run) => run.status === 'passed'), 'Not every node has passed.')
  queueReview(supervisor, { kind: 'completion', stageId: 'completion', evidence })
}

function repair(supervisor, { title, reason, root_node_ids: rootNodeIds }) {
  const { id: taskId, revision } = supervisor.task
  return proposeRepair(supervisor, { taskId, revision, title, reason, rootNodeIds }, 'main-agent')
}

function draft(supervisor, { title, requirements, questions = [] }, { agent }) {
  const sourceUserSeq = eventsOf(agent.session, 'user/message').findLast(({ data }) => isHuman(data))?.seq ?? 0
  return saveDraft(supervisor, {
    id: randomUUID(), version: 1, mainSessionId: supervisor.agent.id, title, requirements, questions, language: 'en',
    sourceSessionId: agent.id, sourceUserSeq, status: 'draft', taskId: null, creationId: null,
  })
}

export function saveDraft({ agent }, draft) {
  writeRecord(agent, 'draft', { ...draft, updatedAt: now() }, `${draft.id}:${draft.version}`)
  return draft
}
