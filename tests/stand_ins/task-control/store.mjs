// The state files and the routes that show them.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'

const FOLDER = process.env.DSH_TASK_CONTROL_STATE_DIR
const NOT_PAUSED = { paused: false, resumeContent: null, forced: false, interruptedTool: null, deferredTools: null }
const CHOICES = { defaultMode: ['safe', 'force'], safeReasoning: ['wait', 'stop'] }

const fileOf = (name) => join(FOLDER, `${name.replace(/[^\w.-]/g, '_')}.json`)
const read = (name) => (existsSync(fileOf(name)) ? JSON.parse(readFileSync(fileOf(name), 'utf8')) : {})

function write(name, value) {
  mkdirSync(FOLDER, { recursive: true })
  writeFileSync(`${fileOf(name)}.tmp`, JSON.stringify(value, null, 2))
  renameSync(`${fileOf(name)}.tmp`, fileOf(name))
}

export const readPause = (sessionId) => ({ ...NOT_PAUSED, ...read(sessionId) })
export const forgetPause = (sessionId) => rmSync(fileOf(sessionId), { force: true })
export const savePause = (sessionId, details) =>
  write(sessionId, { sessionId, ...NOT_PAUSED, paused: true, ...details, updatedAt: Date.now() })

/** The saved settings, with the valid ones among `changes` laid over them. */
export function readSettings(changes = {}) {
  const saved = read('settings')
  const choose = ([key, choices]) => [key, [changes[key], saved[key], choices[0]].find((v) => choices.includes(v))]
  return Object.fromEntries(Object.entries(CHOICES).map(choose))
}

export async function serve(ctx, req, res) {
  const answer = (status, body) =>
    res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ ok: status === 200, ...body }))
  const url = new URL(req.url, 'http://localhost')
  if (url.pathname === '/task-control/settings') {
    if (req.method === 'POST') write('settings', readSettings(await json(req)))
    return answer(200, { settings: readSettings() })
  }
  if (url.pathname !== '/task-control/state') return answer(404, { error: 'unknown task-control route' })
  const id = url.searchParams.get('session')
  if (!id) return answer(400, { error: 'missing session parameter' })
  const { sessionId, updatedAt, ...pause } = readPause(id)
  return answer(200, { state: { status: ctx.agents.get(id)?.status ?? 'offline', ...pause } })
}
