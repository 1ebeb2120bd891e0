// Stands for a later host, in which agents have lost a method that the bridge uses.
export const inject = ['agents']

export function apply(ctx) {
  ctx.on('agent/created', ({ agent }) => void (agent.inbox.prepend = undefined), { prepend: true })
}
