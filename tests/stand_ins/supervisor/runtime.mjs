// One loaded session under supervision: its ledger, and what no log holds.
import { randomUUID } from 'node:crypto'
import { message } from '../common.mjs'
import { focusIndex } from './graph.mjs'
import { isFinished, Ledger, writeRecord } from './ledger.mjs'

export const UNPLANNED = {
  criteria: [],
  stages: [],
  nodeRuns: undefined,
  approvedPlanVersion: null,
  everApproved: false,
  phase: 'planning',
  pendingReview: null,
  lastReview: null,
}

export function demand(condition, text, code) {
  if (!condition) throw Object.assign(new Error(text), { code })
}

class Supervisor {
  armed = false
  /** The queued or running review: `{jobId, abort, started}`. */
  review = null
  #ledger = new Ledger()

  constructor(ctx, agent, settings) {
    Object.assign(this, { ctx, agent, settings })
  }

  get ledger() {
    return this.#ledger.read(this.agent.session.snapshotEvents(this.#ledger.nextSeq))
  }

  get task() {
    return this.ledger.current.task
  }

  /** The seq that the next record will get. */
  get seq() {
    return this.ledger.nextSeq
  }

  update(changes, task = this.task) {
    const next = { ...task, ...changes, revision: task.revision + 1 }
    writeRecord(this.agent, 'state', { ...next, stageIndex: focusIndex(next) })
  }

  create(objective) {
    demand(isFinished(this.task) && this.task?.enabled !== false, '当前任务须结束并保持督导开启，才能新建任务。')
    const approvalPolicy = this.policy('manual', 'profile', 1)
    const task = { id: randomUUID(), revision: 0, objective, requirementsVersion: 1, planVersion: 0, approvalPolicy }
    this.update({ ...UNPLANNED, roundsSinceReview: 0, enabled: true }, task)
  }

  policy(mode, source, requirementsVersion = this.task.requirementsVersion) {
    return { mode, source, mainSessionId: this.agent.id, requirementsVersion, grantSeq: this.seq }
  }

  approve(grant = {}) {
    const { planVersion } = this.task
    const lastApproval = { planVersion, userMessageSeq: null, ...grant }
    this.update({ phase: 'active', approvedPlanVersion: planVersion, everApproved: true, lastApproval })
    this.goOn()
  }

  approveByPolicy() {
    const { phase, approvalPolicy, lastReview } = this.task
    if (phase !== 'awaiting-approval' || approvalPolicy.mode !== 'after-review') return false
    this.approve({ source: 'policy', authorizationSeq: approvalPolicy.grantSeq, reviewJobId: lastReview.jobId })
    return true
  }

  goOn() {
    const { id, revision, phase, objective } = this.task
    const text = phase === 'planning' ? `Plan this task: ${objective}` : 'Go on with the approved plan.'
    this.armed = true
    this.agent.followup(message(text, { kind: 'task-supervisor', taskId: id, revision }))
  }

  demandIdle() {
    demand(this.agent.status === 'idle', `agent "${this.agent.id}" already has active work`)
  }
}

const supervisors = new WeakMap()

export function supervisorOf(ctx, agent, settings) {
  if (!supervisors.has(agent)) supervisors.set(agent, new Supervisor(ctx, agent, settings))
  return supervisors.get(agent)
}
