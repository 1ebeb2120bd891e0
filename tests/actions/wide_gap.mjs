// Widens the gap in which a step has taken its messages and not yet logged them, so that tests can stop a turn there.
// A message with "in the gap" stays there until the turn is stopped, the first time that it is taken.
import { setTimeout as sleep } from 'node:timers/promises'

export const name = 'wide-gap'

export function apply(ctx) {
  ctx.on('agent/pre-step', async ({ messages, signal }, next) => {
    const texts = messages.flatMap((message) => message.content.map((block) => block.text ?? ''))
    const stays = texts.some((text) => text.endsWith('in the gap'))
    if (texts.length) await sleep(stays ? 600_000 : 150, undefined, { signal }).catch(() => {})
    return next()
  })
}
