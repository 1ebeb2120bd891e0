// The /task command.
import { failure, stopTurn, success } from '../common.mjs'
import { nextAttempts } from './graph.mjs'
import { isFinished, writeRecord } from './ledger.mjs'
import {
  interruptReview,
  isExpired,
  pauseOnFault,
  queueReview,
  recoveryAction,
  requeueReview,
  runQueuedReview,
  TIMED_OUT,
} from './review.mjs'
import { demand, UNPLANNED } from './runtime.mjs'
import { openConsultation } from './sessions.mjs'

export const STALE = '任务状态已变化，请刷新后重试。'

/** Verbs that take the task id and the revision, or nothing. */
const GUARDED = {
  approve(supervisor, task) {
    demand(task.phase === 'awaiting-approval' && task.enabled, 'task is not awaiting approval')
    supervisor.demandIdle()
    supervisor.approve()
    return 'Plan approved'
  },
  'auto-approve-on'(supervisor, task) {
    demand(!supervisor.review, '审查正在进行')
    setPolicy(supervisor, task, 'after-review')
    return supervisor.approveByPolicy() ? '按任务预授权自动批准' : '已设置审查通过后自动批准'
  },
  'auto-approve-off'(supervisor, task) {
    setPolicy(supervisor, task, 'manual')
    interruptReview(supervisor)
    return '已撤销自动批准'
  },
  pause(supervisor, task) {
    demand(!isFinished(task), 'cannot pause a finished task')
    halt(supervisor, { phase: 'paused', pauseReason: 'user' })
    return 'Supervisor pause'
  },
  resume,
  'retry-review'(supervisor) {
    const job = faultedJob(supervisor, 'retry-review')
    requeueReview(supervisor, job, job.recovery.permit.armed)
    return '审查重试已提交'
  },
  'restart-review'(supervisor) {
    const job = faultedJob(supervisor, 'restart-review')
    const proposal = { criteria: job.input.criteria, stages: job.input.stages }
    queueReview(supervisor, { ...job, proposal, trigger: `manual-restart:${job.id}` })
    return '新的独立审查已提交'
  },
  off(supervisor) {
    halt(supervisor, { enabled: false, pauseReason: 'user' })
    return 'Supervisor off'
  },
  on(supervisor, task) {
    if (task.enabled) return 'Supervisor already on'
    supervisor.update({ enabled: true })
    return 'Supervisor on; resume to go on'
  },
  clear(supervisor) {
    halt(supervisor, { phase: 'cleared', pendingReview: null })
    return 'Supervisor clear'
  },
}

export async function runCommand(supervisor, input) {
  try {
    const headline = await dispatch(supervisor, input)
    if (supervisor.agent.status === 'idle') void runQueuedReview(supervisor)
    return success([headline, ...describe(supervisor)].join('\n'))
  } catch (error) {
    return failure(error.message)
  }
}

async function dispatch(supervisor, input) {
  const { task } = supervisor
  const [, verb, rest] = /^(\S*)\s*(.*)$/s.exec(input)
  if (!verb) return isFinished(task) ? setEntry(supervisor, true, '已进入任务规划，请描述目标。') : '当前任务督导'
  if (verb === 'new' || verb === 'edit') {
    demand(rest, 'unknown task command')
    return verb === 'new' ? create(supervisor, rest) : edit(supervisor, rest)
  }
  if (verb === 'status' || verb === 'consult') {
    demand(!rest, 'unknown task command')
    return verb === 'status' ? 'Supervisor' : `Supervisor Session: ${await openConsultation(supervisor)}`
  }
  // As in the real plugin, any other first word starts an objective.
  if (!Object.hasOwn(GUARDED, verb)) return create(supervisor, input)
  demand(/^(\S+ \d+)?$/.test(rest), 'unknown task command')
  demand(!rest || rest === `${task?.id} ${task?.revision}`, STALE)
  if (supervisor.ledger.entryActive && ['off', 'clear'].includes(verb)) {
    return setEntry(supervisor, false, `Supervisor ${verb}`)
  }
  demand(task, 'no task exists')
  return GUARDED[verb](supervisor, task)
}

function create(supervisor, objective) {
  if (isFinished(supervisor.task)) supervisor.demandIdle()
  supervisor.create(objective)
  supervisor.goOn()
  return 'Task created'
}

function edit(supervisor, objective) {
  const { task } = supervisor
  demand(!isFinished(task), task ? 'cannot edit a finished task' : 'no task exists')
  const versions = { requirementsVersion: task.requirementsVersion + 1, planVersion: task.planVersion + 1 }
  halt(supervisor, { ...UNPLANNED, ...versions, objective, pauseReason: null, reviewFault: null })
  supervisor.agent.whenIdle().then(() => supervisor.task.revision === task.revision + 1 && supervisor.goOn())
  return 'Task edited'
}

function resume(supervisor, task) {
  demand(task.enabled && !isFinished(task) && task.phase !== 'awaiting-approval', 'cannot resume this task')
  demand(!recoveryAction(supervisor), '审查故障尚未解决')
  demand(!supervisor.review, '审查正在进行')
  if (supervisor.armed) return 'Supervisor already running'
  supervisor.demandIdle()
  const job = supervisor.ledger.jobs.get(task.pendingReview?.jobId)
  if (job && isExpired(job)) {
    pauseOnFault(supervisor, job.id, TIMED_OUT)
    return '原审查已过期'
  }
  if (job) {
    requeueReview(supervisor, job, false)
    return '原审查恢复已提交'
  }
  const cut = task.nodeRuns?.filter((run) => ['running', 'awaiting-user'].includes(run.status)).map((run) => run.id)
  const nodeRuns = nextAttempts(task, cut, supervisor.seq)
  supervisor.update({ phase: task.everApproved ? 'active' : 'planning', pauseReason: null, nodeRuns })
  supervisor.goOn()
  return 'Task resumed'
}

function halt(supervisor, changes) {
  supervisor.armed = false
  interruptReview(supervisor)
  stopTurn(supervisor.agent)
  supervisor.update(changes)
}

function setPolicy(supervisor, task, mode) {
  demand(task.enabled && !task.everApproved && !isFinished(task), 'task is not awaiting approval')
  supervisor.update({ approvalPolicy: supervisor.policy(mode, 'user-command') })
}

function setEntry({ agent, seq }, active, headline) {
  writeRecord(agent, 'entry', { active, mainSessionId: agent.id }, `entry:${agent.id}:${seq}`)
  return headline
}

function faultedJob(supervisor, action) {
  demand(recoveryAction(supervisor) === action, '当前审查不能这样恢复')
  return supervisor.ledger.jobs.get(supervisor.task.reviewFault.jobId)
}

function describe({ task, armed }) {
  if (!task) return []
  return [
    `Task: ${task.id}`,
    `Phase: ${task.phase} (${armed ? 'armed' : 'waiting'})`,
    `Objective: ${task.objective}`,
    `Revision: ${task.revision}`,
    `Plan: ${task.planVersion}; stage ${task.stageIndex}/${task.stages.length}`,
    `Supervisor: ${task.enabled ? 'on' : 'off'}`,
  ]
}
