// Stands in for dsh-task-supervisor 0.1.8: the same records, /task command and panel API.
// It runs plan, stage and completion reviews only, never retries one by itself, and prompts the agent only after a
// control or a verdict.
import { isHuman, lastTurnEnd, onEvent } from './common.mjs'
import { runCommand } from './supervisor/command.mjs'
import { servePanel } from './supervisor/panel.mjs'
import { interruptReview, runQueuedReview } from './supervisor/review.mjs'
import { supervisorOf } from './supervisor/runtime.mjs'
import { addTaskTools } from './supervisor/tools.mjs'

export const inject = ['agents', 'commands', 'connection', 'sessionQuery', 'sessions', 'tools']

export function apply(ctx, config) {
  const supervise = (agent) => supervisorOf(ctx, agent, { reviewDeadlineMs: 600_000, ...config })
  ctx.commands.register({
    name: 'task',
    description: 'Run a task under a supervisor',
    input: { hint: '[new <objective>|status|approve|pause|resume|…]' },
    handler: ({ agent, rawInput }) => runCommand(supervise(agent), rawInput.trim()),
  })
  addTaskTools(ctx, supervise)
  ctx.connection.fetch.register({
    path: '/api/task-supervisor',
    methods: ['GET', 'POST'],
    requestBody: 'buffered',
    fetch: (request) => servePanel(ctx, supervise, request),
  })
  onEvent(ctx, (agent, { type, data }) => {
    const prompt = type === 'agent/inbox/spliced' && data.inserted.find(isHuman)
    if (prompt) hear(supervise(agent), prompt)
    if (type === 'turn/end') afterTurn(supervise(agent))
  })
}

function hear(supervisor, prompt) {
  if (supervisor.ledger.entryActive) {
    supervisor.create(prompt.content.map((block) => block.text).join('\n'))
    supervisor.armed = true
  } else if (supervisor.review) {
    interruptReview(supervisor)
    supervisor.update({ phase: 'paused', pauseReason: 'user' })
  }
}

async function afterTurn(supervisor) {
  if (!['completed', 'max-tokens'].includes(lastTurnEnd(supervisor.agent.session).kind)) supervisor.armed = false
  await supervisor.agent.whenIdle()
  await runQueuedReview(supervisor)
}
