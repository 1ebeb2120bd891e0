// Review jobs. The reviewer is a session of the scripted model: it passes unless it decides otherwise or fails.
import { randomUUID } from 'node:crypto'
import { addTool, message } from '../common.mjs'
import { changeRuns, runOf } from './graph.mjs'
import { now, writeRecord } from './ledger.mjs'
import { runChild } from './sessions.mjs'

const RUNTIME_ID = randomUUID()
const NO_OBJECTION = { verdict: 'pass', finding: 'No objection.', imageSeqs: [], decisionSeq: 0 }
const NODE_STATUS = { pass: 'passed', revise: 'needs-revision', 'needs-user': 'awaiting-user' }

export const TIMED_OUT = { code: 'timeout', message: 'The deadline has passed', retryable: true }
export const isExpired = (job) => job.deadlineAt <= now()

function saveJob(supervisor, id, changes) {
  const before = supervisor.ledger.jobs.get(id)
  const job = { ...before, ...changes, revision: (before?.revision ?? 0) + 1 }
  writeRecord(supervisor.agent, 'job', job, `${id}:${job.revision}`)
  return job
}

/** Queue a new job, which starts once the agent is idle. `proposal` is the plan that a plan review is about. */
export function queueReview(supervisor, { kind, stageId, evidence, proposal, trigger = kind }) {
  const { task, agent, settings } = supervisor
  const { requirementsVersion, planVersion, approvedPlanVersion } = task
  const id = randomUUID()
  const cutoff = supervisor.seq - 1
  const nodeAttempt = kind === 'stage' ? runOf(task, stageId).attempt : null
  const permit = { armed: supervisor.armed, requirementsVersion, planVersion, approvedPlanVersion }
  const retries = { retryLimit: 0, delayMs: 3000, consumed: 0, protocolRepairs: 0, nextRetryAt: null, failures: [] }
  const job = saveJob(supervisor, id, {
    id, runtimeId: RUNTIME_ID, owner: 'controller', mainSessionId: agent.id, taskId: task.id, planVersion,
    taskRevision: task.revision + 1, kind, stageId, nodeAttempt, cutoff, trigger, evidence,
    status: 'queued', attempt: 1, repairLimit: 1, verificationMode: 'log', decision: null, fault: null,
    startedAt: now(), attemptStartedAt: now(), finishedAt: null,
    deadlineAt: new Date(Date.now() + settings.reviewDeadlineMs).toISOString(),
    reviewerSessionId: `task-review-${randomUUID()}`,
    model: { provider: agent.options.provider, model: agent.options.model },
    input: { ...task, ...proposal },
    recovery: { ...retries, resume: true, manualOnly: false, manualPending: false, permit },
  })
  enterReview(supervisor, job, supervisor.armed)
}

/** Run a job again, in the same reviewer session and with the same deadline. */
export function requeueReview(supervisor, job, thenGoOn) {
  const changes = { status: 'queued', attempt: job.attempt + 1, trigger: 'manual-retry', finishedAt: null }
  enterReview(supervisor, saveJob(supervisor, job.id, changes), thenGoOn)
}

function enterReview(supervisor, { id: jobId, kind, stageId, evidence, cutoff }, thenGoOn) {
  supervisor.armed = false
  supervisor.review = { jobId, thenGoOn, abort: new AbortController(), started: false }
  supervisor.update({
    phase: 'reviewing', pauseReason: null, reviewFault: null,
    pendingReview: { kind, stageId, evidence, jobId, cutoff },
    nodeRuns: changeRuns(supervisor.task, kind === 'stage' ? [stageId] : [], { status: 'reviewing' }),
  })
}

export function interruptReview(supervisor) {
  const { review } = supervisor
  if (!review) return
  supervisor.review = null
  review.abort.abort()
  failJob(supervisor, review.jobId, { code: 'cancelled', message: 'Cancelled', retryable: true, cancelSource: 'user' })
}

export function pauseOnFault(supervisor, jobId, cause) {
  supervisor.update({ phase: 'paused', pauseReason: 'review-fault', reviewFault: failJob(supervisor, jobId, cause) })
}

function failJob(supervisor, jobId, cause) {
  const { stageId, cutoff, reviewerSessionId, attempt, recovery } = supervisor.ledger.jobs.get(jobId)
  const fault = { jobId, stageId, cutoff, reviewerSessionId, attempt, errorSeq: null, outcomeKnown: true, ...cause }
  const failures = [...recovery.failures, { at: now(), fault }]
  saveJob(supervisor, jobId, { status: 'failed', fault, finishedAt: now(), recovery: { ...recovery, failures } })
  return fault
}

export async function runQueuedReview(supervisor) {
  const { review } = supervisor
  if (!review || review.started) return
  review.started = true
  const job = saveJob(supervisor, review.jobId, { status: 'started', attemptStartedAt: now(), fault: null })
  const timeout = AbortSignal.timeout(Math.max(0, Date.parse(job.deadlineAt) - Date.now()))
  const signal = AbortSignal.any([review.abort.signal, timeout])
  const { decision, error } = await askReviewer(supervisor, job, signal).catch((error) => ({ error }))
  if (supervisor.review !== review) return
  supervisor.review = null
  if (timeout.aborted) return pauseOnFault(supervisor, job.id, TIMED_OUT)
  if (error) {
    const { message, code: providerCode, status: providerStatus } = error
    const retryable = providerCode !== 'AUTH'
    return pauseOnFault(supervisor, job.id, { code: 'provider', message, providerCode, providerStatus, retryable })
  }
  saveJob(supervisor, job.id, { status: 'submitted', decision, finishedAt: now() })
  applyVerdict(supervisor, job, decision)
  saveJob(supervisor, job.id, { status: 'applied' })
  if (supervisor.approveByPolicy()) return
  if (review.thenGoOn && ['planning', 'active'].includes(supervisor.task.phase)) supervisor.goOn()
}

async function askReviewer(supervisor, job, signal) {
  const decision = { ...NO_OBJECTION, evidenceSeqs: [job.cutoff] }
  const equip = (own) => {
    own.tools.restrict({ allow: [] })
    addTool(own, 'read_task_evidence', "Read the agent's report.", () => job.evidence)
    addTool(own, 'task_review_decision', 'Give the verdict and the finding.', ({ verdict, finding }, exec) => {
      Object.assign(decision, { verdict, finding, decisionSeq: exec.agent.session.seq - 1 })
      exec.concludeTurn()
      return 'Recorded.'
    })
  }
  const text = `Review ${job.stageId} for ${job.mainSessionId}`
  const prompt = message(text, { kind: 'task-supervisor-review' })
  const label = `Review: ${job.stageId}`
  const reason = await runChild(supervisor, { id: job.reviewerSessionId, label, prompt, signal, equip })
  return { decision, error: reason?.error }
}

function applyVerdict(supervisor, job, { decisionSeq, ...decision }) {
  const { id: jobId, kind, stageId, cutoff, reviewerSessionId, model } = job
  const { task, seq } = supervisor
  const { verdict } = decision
  const changes = {
    phase: kind === 'plan' ? 'planning' : 'active',
    pendingReview: null,
    lastReview: { jobId, stageId, cutoff, reviewerSessionId, model, ...decision },
  }
  if (kind === 'stage') {
    changes.nodeRuns = changeRuns(task, [stageId], { status: NODE_STATUS[verdict], reviewSeq: seq, finishedAt: now() })
  } else if (verdict === 'pass' && kind === 'plan') {
    const { criteria, stages } = job.input
    const nodeRuns = stages.map(({ id }) => ({ id, attempt: 1, status: 'pending', evidenceAfterSeq: seq }))
    const planVersion = task.planVersion + 1
    Object.assign(changes, { phase: 'awaiting-approval', planVersion, criteria, stages, nodeRuns })
  } else if (verdict === 'pass') {
    Object.assign(changes, { phase: 'complete', completedAt: now() })
  }
  if (verdict === 'needs-user') Object.assign(changes, { phase: 'paused', pauseReason: 'decision' })
  supervisor.update(changes)
}

/** `retry-review`, `restart-review`, or nothing. */
export function recoveryAction({ task, ledger }) {
  if (task.phase !== 'paused' || task.pauseReason !== 'review-fault') return undefined
  const isSpent = isExpired(ledger.jobs.get(task.reviewFault.jobId)) || !task.reviewFault.retryable
  return isSpent ? 'restart-review' : 'retry-review'
}
