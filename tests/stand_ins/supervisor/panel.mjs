// The route behind the supervisor's web panel.
import { randomUUID } from 'node:crypto'
import { eventsOf, openCalls } from '../common.mjs'
import { runCommand, STALE } from './command.mjs'
import { isFinished, Ledger } from './ledger.mjs'
import { decideRepair, proposeRepair } from './repair.mjs'
import { recoveryAction } from './review.mjs'
import { demand } from './runtime.mjs'
import { openConsultation } from './sessions.mjs'
import { saveDraft } from './tools.mjs'

const refuse = (status, error, code) => Response.json({ error, code }, { status })

export async function servePanel(ctx, supervise, request) {
  const query = new URL(request.url).searchParams
  const sessionId = query.get('sessionId')
  if (!sessionId) return refuse(400, 'invalid session id')
  const agent = ctx.agents.get(sessionId)
  const ledger = agent ? supervise(agent).ledger : await readCold(ctx, sessionId).catch(() => null)
  if (!ledger) return refuse(404, 'session not found')
  if (request.method === 'GET') {
    if (query.get('view') === 'history') return Response.json({ entries: history(ledger) })
    const response = Response.json(agent ? liveState(supervise(agent)) : storedState(ledger))
    // Whoever has seen a state here can then find it in the log.
    if (agent) await ctx.sessions.flush(agent.session)
    return response
  }
  if (!agent) return refuse(409, 'session is not live')
  const body = await request.json().catch(() => null)
  if (!body?.action) return refuse(400, 'invalid action')
  try {
    const outcome = await act(supervise(agent), body)
    return Response.json({ ...liveState(supervise(agent)), ...outcome })
  } catch (error) {
    return refuse(409, error.message, error.code)
  }
}

async function readCold(ctx, sessionId) {
  const observation = await ctx.sessionQuery.observeSession(sessionId)
  const ledger = new Ledger().read(observation.events)
  observation[Symbol.dispose]()
  return ledger
}

async function act(supervisor, body) {
  const { action, taskId, revision } = body
  if (action === 'consult') {
    return { consultationSessionId: await openConsultation(supervisor), consultationMode: 'discussion' }
  }
  if (action === 'propose-repair') return { proposal: proposeRepair(supervisor, body, 'user') }
  if (action === 'confirm-repair') return decideRepair(supervisor, 'confirm', body)
  if (action === 'decline-repair') return decideRepair(supervisor, 'decline', body)
  const { task } = supervisor
  demand(taskId === (task?.id ?? null) && revision === (task?.revision ?? null), STALE)
  if (action === 'new') return command(supervisor, `new ${body.objective ?? ''}`)
  if (action === 'create-draft') return createFromDraft(supervisor, body)
  demand(actions(supervisor).includes(action), 'action is not allowed')
  return command(supervisor, `${action} ${taskId} ${revision}`)
}

async function command(supervisor, input) {
  const { kind, text } = await runCommand(supervisor, input)
  demand(kind === 'success', text)
  return { message: text }
}

async function createFromDraft(supervisor, { draftId, draftVersion }) {
  const { draft } = supervisor.ledger
  demand(draft?.status === 'draft' && draft.id === draftId && draft.version === draftVersion, 'the draft has changed')
  demand(!draft.questions.length, 'the draft has open questions')
  const outcome = await command(supervisor, `new ${draft.title}\n\n${draft.requirements}`)
  const created = { status: 'created', taskId: supervisor.task.id, creationId: randomUUID() }
  saveDraft(supervisor, { ...draft, ...created, version: draft.version + 1 })
  return outcome
}

const history = ({ entries }) =>
  [...entries.values()].filter(({ task }) => isFinished(task)).sort((a, b) => b.lastSeq - a.lastSeq)

function storedState({ current: { task, reviews, reworks }, entryActive, draft, jobs, repairs }) {
  const lists = { reviews, reworks, reviewJobs: [...jobs.values()], repairs: [...repairs.values()] }
  return { task, live: false, armed: false, reviewing: false, actions: [], entryActive, draft, ...lists }
}

function liveState(supervisor) {
  return {
    ...storedState(supervisor.ledger),
    live: true,
    armed: supervisor.armed,
    reviewing: Boolean(supervisor.review),
    actions: actions(supervisor),
    reviewActivity: supervisor.review && reviewActivity(supervisor),
    reviewVerification: 'log',
    consultationMode: 'discussion',
    primaryTurnEnded: supervisor.agent.status === 'idle',
  }
}

function actions(supervisor) {
  const { task, armed, review } = supervisor
  if (!task || task.phase === 'cleared') return []
  if (!task.enabled) return ['on']
  if (task.phase === 'complete') return []
  const isAutomatic = task.approvalPolicy.mode === 'after-review'
  const toggle = isAutomatic ? 'auto-approve-off' : 'auto-approve-on'
  if (review) return [...(isAutomatic && !task.everApproved ? [toggle] : []), 'pause', 'off']
  if (task.phase === 'awaiting-approval') return ['approve', toggle, 'pause', 'off']
  if (task.phase === 'planning') return [armed ? 'pause' : 'resume', toggle, 'off']
  return [recoveryAction(supervisor) ?? (armed ? 'pause' : 'resume'), 'off']
}

function reviewActivity({ ctx, ledger, review: { jobId } }) {
  const sessionId = ledger.jobs.get(jobId).reviewerSessionId
  const session = ctx.agents.get(sessionId)?.session
  const last = session?.snapshotEvents().at(-1)
  const calls = session ? eventsOf(session, 'tool/call') : []
  const tool = (session && openCalls(session).at(-1)?.name) ?? null
  return {
    jobId, sessionId, tool,
    running: Boolean(session),
    lastSeq: last?.seq ?? null,
    lastActivityAt: last?.time ?? null,
    action: session ? 'generating' : 'queued',
    toolCalls: calls.length,
    reads: calls.filter(({ data }) => data.name === 'read_task_evidence').length,
    errors: session ? eventsOf(session, 'tool/result').filter(({ data }) => data.message.isError).length : 0,
  }
}
