// Rejects any step that takes a message with the word "forbidden", as a policy plugin might. The turn ends `blocked`.
export function apply(ctx) {
  ctx.on('agent/pre-step', (step, next) => {
    return JSON.stringify(step.messages).includes('forbidden') ? { kind: 'reject' } : next()
  })
}
