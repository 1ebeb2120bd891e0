// Stands in for dsh-task-control: /pause, /resume and /cancel, with the same replies, files and routes.
import { eventsOf, failure, isHuman, message, onEvent, openCalls, stopTurn, success } from './common.mjs'
import { forgetPause, readPause, readSettings, savePause, serve } from './task-control/store.mjs'

export const inject = ['agents', 'commands', 'goals', 'webServer']

/** The agents whose pause has not landed yet. */
const pausing = new WeakSet()

export function apply(ctx) {
  const command = (name, description, hint, run) =>
    ctx.commands.register({
      name,
      description,
      ...(hint && { input: { hint } }),
      handler: ({ agent, rawInput }) => run(agent, rawInput.split(/\s+/)),
    })
  command('pause', 'Pause the task', '[force|safe] [stop|wait]', (agent, words) => pause(ctx, agent, words))
  command('resume', 'Resume the paused task', '[confirm] [rerun|skip]', resume)
  command('cancel', 'Stop the running turn', null, cancel)
  onEvent(ctx, (agent, event) => pausing.has(agent) && landAtSafePoint(ctx, agent, event))
  ctx.effect(() =>
    ctx.webServer.register({ kind: 'prefix', path: '/task-control', handler: (req, res) => serve(ctx, req, res) }),
  )
}

function pause(ctx, agent, words) {
  if (readPause(agent.id).paused) return success('task is already paused')
  const settings = readSettings()
  const mode = words.findLast((word) => word === 'safe' || word === 'force') ?? settings.defaultMode
  const reasoning = words.findLast((word) => word === 'wait' || word === 'stop') ?? settings.safeReasoning
  const running = agent.status === 'running'
  const tool = openCalls(agent.session).at(-1) ?? null
  if (mode === 'force') {
    land(ctx, agent, { forced: true, interruptedTool: tool })
    const cut = tool ? `tool ${tool.name}（预期目的：${purpose(tool)}），可能已部分执行` : 'the running turn'
    return success(`task force-paused — interrupted ${cut}`)
  }
  if (tool || (running && reasoning === 'wait')) {
    pausing.add(agent)
    const awaited = tool
      ? 'the running tool to finish (safe boundary), trace keeps recording until then'
      : 'the current reasoning to complete before pausing'
    return success(`task pausing — waiting for ${awaited}`)
  }
  land(ctx, agent, {})
  return success(running ? 'task paused — the running turn was stopped' : 'task paused')
}

function landAtSafePoint(ctx, agent, { type, data }) {
  if (type === 'assistant/message') {
    const calls = data.message.content
      .filter((block) => block.type === 'tool-call')
      .map((block) => ({ name: block.name, arguments: block.arguments, callId: block.id }))
    land(ctx, agent, { deferredTools: calls.length ? calls : null })
  } else if (type === 'turn/end' || (type === 'tool/result' && !openCalls(agent.session).length)) {
    land(ctx, agent, {})
  }
}

function land(ctx, agent, details) {
  pausing.delete(agent)
  const prompt = eventsOf(agent.session, 'user/message').findLast(({ data }) => isHuman(data))
  const resumeContent = (agent.status === 'running' && prompt?.data.content) || null
  stopTurn(agent)
  const goal = ctx.goals.get(agent)
  if (goal?.phase === 'active') ctx.goals.pause(agent, { id: goal.id, revision: goal.revision })
  savePause(agent.id, { resumeContent, ...details })
}

function resume(agent, words) {
  pausing.delete(agent)
  const { paused, forced, interruptedTool: tool, deferredTools } = readPause(agent.id)
  if (!paused) return success('no paused task to resume')
  const tools = (tool ? [tool] : (deferredTools ?? [])).map((each) => `${each.name}（${purpose(each)}）`).join('、')
  if (tools && !words.includes('confirm')) {
    return failure(
      tool
        ? `需要确认：上次暂停时工具 ${tools} 没有执行完成，将重新执行。请选择：重新执行该工具 / 跳过该工具 / 保持暂停。`
        : `需要确认：上次暂停发生在推理完成后、工具执行前，以下工具未及执行（无副作用）：${tools}。请选择：重新执行 / 跳过 / 保持暂停。`,
    )
  }
  forgetPause(agent.id)
  const goOn = (instruction, outcome) => {
    agent.followup(message(`任务已恢复。${instruction}`, { kind: 'plugin:task-control' }))
    return success(`task resumed — ${outcome}`)
  }
  if (!tools) return goOn('请接着做。', `continuing from the ${forced ? 'latest trace' : 'pause point'}`)
  const which = tool ? `tool ${tool.name}` : 'deferred tools'
  if (words.includes('skip')) return goOn(`请跳过 ${tools}。`, `skipped ${which}`)
  return goOn(`请重新执行 ${tools}。`, `re-executing ${tool ? 'interrupted ' : ''}${which}`)
}

function cancel(agent) {
  const tool = openCalls(agent.session).at(-1)
  pausing.delete(agent)
  forgetPause(agent.id)
  stopTurn(agent)
  if (!tool) return success('task cancelled')
  return success(
    `task cancelled — 已立即终止正在执行的工具 ${tool.name}。其预期目的：${purpose(tool)}。` +
      '请检查该操作是否产生了副作用（文件修改、进程、网络等）。',
  )
}

const purpose = (tool) => JSON.parse(tool.arguments).description ?? tool.arguments.slice(0, 120)
