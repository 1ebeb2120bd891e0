// A command that never returns, and one that throws.
export const inject = ['commands']
export function apply(ctx) {
  ctx.commands.register({ name: 'hang', description: 'Never returns', handler: () => new Promise(() => {}) })
  ctx.commands.register({ name: 'boom', description: 'Throws', handler: () => { throw new Error('it \x1b]0;x\x07 blew up') } })
}
