// The supervisor's records in a session's log: writing one, and folding them all.
import { randomUUID } from 'node:crypto'
import { message } from '../common.mjs'

const RECORD = 'task-supervisor-record'
const NAMESPACE = 'dsh-task-supervisor'
const SCHEMAS = {
  state: ['', 15],
  entry: ['', 1],
  job: ['-review', 8],
  proposal: ['-repair', 1],
  confirm: ['-repair', 1],
  decline: ['-repair', 1],
  draft: ['-draft', 1],
  binding: ['-worker', 1],
}

export const now = () => new Date().toISOString()
export const isFinished = (task) => !task || task.phase === 'complete' || task.phase === 'cleared'

/** A record is a message that is queued and cancelled at once. */
export function writeRecord(agent, kind, payload, recordId = randomUUID(), [suffix, schemaVersion] = SCHEMAS[kind]) {
  const namespace = NAMESPACE + suffix
  const text = `Supervisor internal record: ${kind} (${namespace}, v${schemaVersion}).`
  const record = { namespace, schemaVersion, kind, recordId, payload: JSON.parse(JSON.stringify(payload)) }
  const sections = [{ name: 'task-supervisor:record', text }]
  const carrier = message(text, { kind: RECORD, queued: true, form: 'snapshot', record, sections })
  agent.inbox.append('next-step', carrier)
  agent.inbox.remove(carrier.id)
}

export class Ledger {
  nextSeq = 0
  /** `{task, reviews, reworks, lastSeq}` by task id. */
  entries = new Map()
  current = { task: null, reviews: [], reworks: [] }
  jobs = new Map()
  repairs = new Map()
  draft = null
  entryActive = false
  #reworkCalls = new Map()

  read(events) {
    for (const { type, data, seq, time } of events) {
      this.nextSeq = seq + 1
      if (type === 'agent/inbox/spliced' && data.inserted[0]?.source.kind === RECORD) {
        this.#fold(data.inserted[0].source.record, seq)
      } else if (type === 'tool/call' && data.name === 'task_rework_node') {
        this.#reworkCalls.set(data.callId, { stageId: JSON.parse(data.arguments).stage_id, callSeq: seq })
      } else if (type === 'tool/result' && this.#reworkCalls.has(data.message.toolCallId) && !data.message.isError) {
        const { task, reason, rework } = JSON.parse(data.message.content[0].text)
        const call = this.#reworkCalls.get(data.message.toolCallId)
        this.current.reworks.push({ ...call, planVersion: task.planVersion, reason, seq, time, nodes: rework.nodes })
      }
    }
    return this
  }

  #fold({ kind, payload }, seq) {
    if (kind === 'state') {
      this.#foldState(payload, seq)
    } else if (kind === 'job') {
      this.jobs.delete(payload.id)
      this.jobs.set(payload.id, payload)
    } else if (kind === 'proposal') {
      for (const repair of this.repairs.values()) if (repair.status === 'pending') repair.status = 'superseded'
      this.repairs.set(payload.id, { ...payload })
    } else if (kind === 'confirm' || kind === 'decline') {
      // A confirmation is always followed at once by the state that applies it.
      this.repairs.get(payload.proposalId).status = kind === 'confirm' ? 'applied' : 'declined'
    } else if (kind === 'draft') {
      this.draft = payload
    } else if (kind === 'entry') {
      this.entryActive = payload.active
    }
  }

  #foldState(task, lastSeq) {
    this.current = { reviews: [], reworks: [], ...this.entries.get(task.id), task, lastSeq }
    this.entries.set(task.id, this.current)
    this.entryActive = false
    const { reviews } = this.current
    if (task.lastReview && task.lastReview.jobId !== reviews.at(-1)?.jobId) reviews.push(task.lastReview)
  }
}
