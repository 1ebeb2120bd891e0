// A subagent provider whose children run outside the host. Each ends once the file `finished` is in its folder.
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'

export const inject = ['subagents']

export function apply(ctx) {
  ctx.subagents.registerProvider({
    name: 'outside',
    capabilities: {},
    async start({ cwd }) {
      const finish = async () => {
        while (!existsSync(`${cwd}/finished`)) await setTimeout(50)
        return { output: [{ type: 'text', text: 'Prices are right.' }], stopReason: 'completed' }
      }
      return { id: randomUUID(), result: finish(), dispose: async () => {} }
    },
  })
}
