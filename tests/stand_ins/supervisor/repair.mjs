// Reopening a complete task: a proposal, which only a person confirms.
import { createHash, randomUUID } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { affectedBy, nextAttempts, runOf } from './graph.mjs'
import { isFinished, now, writeRecord } from './ledger.mjs'
import { demand } from './runtime.mjs'

export function proposeRepair(supervisor, { taskId, revision, title, reason, rootNodeIds, evidenceSeqs = [] }, source) {
  const task = supervisor.ledger.entries.get(taskId)?.task
  demand(task?.revision === revision, 'The task has changed.', 'REPAIR_STALE')
  demand(task.phase === 'complete', 'The task is not complete.', 'TASK_NOT_COMPLETE')
  demand(title && reason, 'A repair needs a title and a reason.', 'REPAIR_INVALID')
  demand(rootNodeIds?.length && rootNodeIds.every((id) => runOf(task, id)), 'Unknown node.', 'INVALID_REPAIR_SCOPE')
  const id = randomUUID()
  const proposal = {
    id, taskId, taskRevision: revision, title, reason, rootNodeIds, evidenceSeqs, source,
    affectedNodeIds: affectedBy(task, rootNodeIds),
    artifact: describeWorkspace(supervisor),
    proposedAt: now(), proposedSeq: supervisor.seq, status: 'pending',
  }
  writeRecord(supervisor.agent, 'proposal', proposal, id)
  return proposal
}

/** `kind` is `confirm` or `decline`. Deciding the same way again does nothing. */
export async function decideRepair(supervisor, kind, { taskId, revision, proposalId }) {
  if (kind === 'confirm') await supervisor.agent.whenIdle()
  const proposal = supervisor.ledger.repairs.get(proposalId)
  demand(proposal?.taskId === taskId && proposal.taskRevision === revision, 'No such proposal.', 'REPAIR_STALE')
  if (proposal.status === (kind === 'confirm' ? 'applied' : 'declined')) return
  demand(proposal.status === 'pending', 'The proposal is closed.', 'REPAIR_STALE')
  const decision = { proposalId, taskId, taskRevision: revision, source: 'web-confirmation', confirmedAt: now() }
  if (kind === 'confirm') reopen(supervisor, proposal, decision)
  else writeRecord(supervisor.agent, kind, decision)
}

function reopen(supervisor, { id, taskId, rootNodeIds, affectedNodeIds, reason, artifact }, decision) {
  const { task } = supervisor.ledger.entries.get(taskId)
  demand(supervisor.task.enabled, 'The supervisor is off.', 'SUPERVISOR_DISABLED')
  demand(isFinished(supervisor.task), 'Another task is unfinished.', 'ACTIVE_TASK_CONFLICT')
  demand(task.revision === decision.taskRevision, 'The task has changed.', 'REPAIR_STALE')
  demand(describeWorkspace(supervisor).digest === artifact.digest, 'The workspace has changed.', 'ARTIFACT_CHANGED')
  const previousCycle = task.acceptanceCycle ?? 1
  const reopening = {
    proposalId: id, previousCycle, previousReview: task.lastReview, previousRuns: task.nodeRuns,
    completedAt: task.completedAt, rootNodeIds, affectedNodeIds, reason,
    confirmedAt: decision.confirmedAt, confirmationSeq: supervisor.seq,
  }
  writeRecord(supervisor.agent, 'confirm', decision)
  const changes = {
    phase: 'active', lastReview: null, completedAt: undefined,
    acceptanceCycle: previousCycle + 1, reopenedFromProposalId: id,
    repairHistory: [...(task.repairHistory ?? []), reopening],
    nodeRuns: nextAttempts(task, affectedNodeIds, supervisor.seq),
  }
  supervisor.update(changes, task)
  supervisor.goOn()
}

function describeWorkspace({ agent }) {
  const workspaceKey = agent.session.header.cwd
  const files = readdirSync(workspaceKey, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const content = Buffer.concat(files.map((file) => readFileSync(join(file.parentPath, file.name))))
  const digest = createHash('sha256').update(content).digest('hex')
  return { workspaceKey, digest, files: files.length, bytes: content.length }
}
