// The sessions beside the main one: workers, reviewers and the consultation.
import { lastTurnEnd } from '../common.mjs'
import { writeRecord } from './ledger.mjs'

const CONSULTATION = 'supervisor-chat-'

export const mainIdOf = (sessionId) => sessionId.replace(CONSULTATION, '')

/** Load the session if it is stored, else create it. `begin` runs only on a new one. */
async function open({ ctx, agent: main }, sessionId, meta, equip, begin) {
  const setup = (own) => {
    own.get('agentPresets').composeFrom(own, main.ctx)
    equip(own)
  }
  const options = { agentOptions: main.options, setup }
  const { cwd, agentPreset } = main.session.header
  return ctx.agents.resume({ resumeSessionId: sessionId, ...options }).catch(async () => {
    const handle = await ctx.agents.create({ sessionId, meta: { cwd, agentPreset, ...meta }, ...options })
    begin(handle.agent)
    return handle
  })
}

/** Run one turn of a child, unload it, and return why the turn ended. */
export async function runChild(supervisor, { id, label, prompt, signal, equip, binding }) {
  const meta = { parentSession: supervisor.agent.id, origin: 'subagent', delegationDepth: 1 }
  const handle = await open(supervisor, id, meta, equip, (child) => {
    child.session.append('subagent/descriptor', { version: 3, mode: 'one-shot', provider: 'task-supervisor', label })
    if (binding) writeRecord(child, 'binding', binding, id)
  })
  const { agent } = handle
  signal.addEventListener('abort', () => agent.cancel({ kind: 'parent' }))
  if (!signal.aborted) agent.followup(prompt)
  await agent.whenIdle()
  const reason = lastTurnEnd(agent.session)
  await handle.dispose()
  return reason
}

export async function openConsultation(supervisor) {
  const mainSessionId = supervisor.agent.id
  const id = CONSULTATION + mainSessionId
  const bind = (chat) => writeRecord(chat, 'binding', { mainSessionId }, id, ['-consultation', 2])
  if (!supervisor.ctx.agents.get(id)) await open(supervisor, id, {}, () => {}, bind)
  return id
}
