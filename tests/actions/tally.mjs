// /tally PATH takes a moment, and adds a line to the file each time it runs.
import { appendFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'

export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'tally',
    description: 'Count its own runs',
    input: { hint: 'PATH' },
    async handler({ rawInput }) {
      await setTimeout(100)
      appendFileSync(rawInput.trim(), 'ran\n')
      await setTimeout(100)
      return { kind: 'success', text: 'counted' }
    },
  })
}
