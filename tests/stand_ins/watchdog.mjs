// Stands in for dsh-subagent-watchdog: continue a child once after max-tokens, and tell the parent if that fails.
import { message, textBlocks } from './common.mjs'

export const inject = ['agents', 'subagents']

// The one call of DSH 0.2.1 that delivers a message to a child under a source of the caller's choice.
const DELIVER = Symbol.for('dsh.subagent.deliverPrompt')
const KIND = 'subagent-watchdog'

export function apply(ctx) {
  const parents = new Map()
  const continued = new Set()
  const reported = new Set()
  ctx.on('subagent/start', ({ id }) => parents.set(id, ctx.agents.get(id)?.session.header.parentSession))
  ctx.on('subagent/end', async ({ id, stopReason }) => {
    const parent = ctx.agents.get(parents.get(id))
    if (!parent || reported.has(id)) return
    const report = (what) => {
      reported.add(id)
      notify(parent, id, stopReason, what)
    }
    if (continued.has(id)) {
      if (['max-tokens', 'error'].includes(stopReason)) report('was automatically continued once and failed again')
    } else if (stopReason === 'max-tokens') {
      continued.add(id)
      await relay(ctx, parent, id).catch(() => report('hit its limit, and the continuation could not be delivered'))
    }
  })
}

function relay(ctx, parent, childId) {
  const content = textBlocks('[watchdog] Your previous turn hit the output limit. Go on from where it was cut.')
  const summary = 'watchdog auto-continue after max-tokens'
  const source = { kind: KIND, form: 'relay', summary, senderSessionId: parent.id }
  return ctx.subagents[DELIVER](parent, childId, content, source, new AbortController().signal, 'queue')
}

function notify(parent, childId, stopReason, what) {
  const text = `[watchdog] Subagent ${childId} ${what}.\nOfficial options: send it a message, or start another.`
  const summary = `Subagent ${childId} watchdog recovery ended (${stopReason})`
  const notice = message(text, { kind: KIND, form: 'notice', summary, senderSessionId: childId })
  if (parent.status === 'idle') parent.followup(notice)
  else parent.steer(notice)
}
