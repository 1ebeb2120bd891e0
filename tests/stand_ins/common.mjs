// What the stand-ins share. A loose plugin file cannot import the host's packages.
import { randomUUID } from 'node:crypto'

export const success = (text) => ({ kind: 'success', text })
export const failure = (text) => ({ kind: 'error', text })
export const textBlocks = (text) => [{ type: 'text', text }]
export const message = (text, source) => ({ id: randomUUID(), role: 'user', content: textBlocks(text), source })
export const isHuman = (message) => message.source.kind === 'user'

export const eventsOf = (session, type) => session.snapshotEvents().filter((event) => event.type === type)
export const lastTurnEnd = (session) => eventsOf(session, 'turn/end').at(-1)?.data.reason
export const stopTurn = (agent) => agent.cancel({ kind: 'user' }, { keepInbox: true })

/** The tool calls that have no result yet, oldest first. */
export function openCalls(session) {
  const answered = new Set(eventsOf(session, 'tool/result').map(({ data }) => data.message.source.callId))
  return eventsOf(session, 'tool/call')
    .filter(({ data }) => !answered.has(data.callId))
    .map(({ data }) => ({ name: data.name, arguments: data.arguments, callId: data.callId }))
}

/** Listen to the events of loaded agents, just after the append, when the log may be written to again. */
export function onEvent(ctx, listener) {
  ctx.on('session/event', (session, event) => {
    const agent = ctx.agents.get(session.id)
    if (agent) queueMicrotask(() => listener(agent, event))
  })
}

/** Add a tool that returns text. It refuses by throwing. */
export function addTool(ctx, name, description, execute) {
  ctx.tools.register({
    name,
    description,
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (args, text) => textBlocks(text) },
    execute: async (args, exec) => execute(args, exec),
  })
}
