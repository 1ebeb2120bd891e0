// Stands in for dsh-task-gate: a turn must end with a declaration, or the agent is nudged.
// Unlike the real one it reminds only root sessions, and forgets everything when the host stops.
import { addTool, eventsOf, isHuman, message, onEvent, openCalls } from './common.mjs'

export const inject = ['agents', 'tools']

const DEFAULTS = { nudgeDelaySec: 30, nudgeIntervalSec: 30, maxNudge: 50, waitIntervalSec: 300, maxWaitPolls: 20 }
const NUDGE = '<task_gate_nudge>Your turn ended without a declaration. Go on, or declare why not.</task_gate_nudge>'
const POLL = '<task_gate_poll>Check on what you are waiting for.</task_gate_poll>'
const SETTLED = '<task_gate_wait_settled>Your last background job has ended.</task_gate_wait_settled>'
const ONE_SETTLED = '<task_gate_job>One of your background jobs has ended.</task_gate_job>'

const gates = new WeakMap()

function gateOf(agent) {
  if (!gates.has(agent)) gates.set(agent, { declared: null, unanswered: 0, jobs: new Map(), timer: null })
  return gates.get(agent)
}

export function apply(ctx, config) {
  const settings = { ...DEFAULTS, ...config }
  const declaration = (name, description, declared, check = () => {}) =>
    addTool(ctx, `Aurorix_${name}`, description, (args, { agent }) => {
      check(agent)
      gateOf(agent).declared = declared
      return 'Declared.'
    })
  declaration('complete', 'Declare the task finished.', 'complete', refuseOpenTodos)
  declaration('wait', 'Declare that you wait for a machine.', 'wait')
  declaration('blocked', 'Declare that you wait for the user.', 'blocked')
  declaration('cancel_wait', 'Withdraw a declared wait.', null, (agent) => {
    if (gateOf(agent).declared !== 'wait') throw new Error('Refused: this session is not waiting.')
  })
  onEvent(ctx, (agent, event) => agent.session.header.origin !== 'subagent' && follow(agent, event, settings))
}

function refuseOpenTodos(agent) {
  const todos = eventsOf(agent.session, 'todo/write').at(-1)?.data.todos ?? []
  const open = todos.filter((todo) => todo.status !== 'completed').map((todo) => `  - [${todo.status}] ${todo.content}`)
  if (open.length) throw new Error([`Refused: ${open.length} todo item(s) are still open:`, ...open].join('\n'))
}

function follow(agent, { type, data }, settings) {
  const gate = gateOf(agent)
  if (type === 'turn/start') {
    clearTimeout(gate.timer)
    if (gate.declared === 'complete') gate.declared = null
  } else if (type === 'user/message' && isHuman(data)) {
    Object.assign(gate, { declared: null, unanswered: 0 })
  } else if (type === 'assistant/message') {
    gate.unanswered = 0
  } else if (type === 'turn/end' && data.reason.kind !== 'aborted') {
    scheduleReminder(agent, gate, settings)
  } else if (type === 'job/registered') {
    gate.jobs.set(data.jobId, data.toolCall?.callId)
  } else if (type === 'job/settled') {
    settle(agent, gate, data.jobId)
  }
}

function scheduleReminder(agent, gate, settings) {
  if (gate.declared === 'complete' || gate.declared === 'blocked') return
  const [text, seconds, limit] =
    gate.declared === 'wait'
      ? [POLL, settings.waitIntervalSec, settings.maxWaitPolls]
      : [NUDGE, gate.unanswered ? settings.nudgeIntervalSec : settings.nudgeDelaySec, settings.maxNudge]
  if (!seconds || (limit && gate.unanswered >= limit)) return
  clearTimeout(gate.timer)
  gate.timer = setTimeout(() => agent.status === 'idle' && remind(agent, gate, text), seconds * 1000).unref()
}

function settle(agent, gate, jobId) {
  const inForeground = openCalls(agent.session).some((call) => call.callId === gate.jobs.get(jobId))
  gate.jobs.delete(jobId)
  if (inForeground || gate.declared !== 'wait') return
  if (!gate.jobs.size) gate.declared = null
  remind(agent, gate, gate.jobs.size ? ONE_SETTLED : SETTLED)
}

function remind(agent, gate, text) {
  gate.unanswered += 1
  agent.steer(message(text, { kind: 'plugin:task-gate' }))
}
