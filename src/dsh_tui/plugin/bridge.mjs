// The bridge between a DSH host and dsh-tui's plugin process. It decides nothing: it passes the host's hooks up
// and the process's calls down, as JSON lines. An exception that escaped from here would kill the host.
import { AsyncLocalStorage } from 'node:async_hooks'
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

export const inject = ['agents', 'tools', 'commands', 'sessions']

const PROTOCOL = 1
const RECORD_KIND = 'plugin:dsh-tui-record'
const WITHDRAWN = { namespace: 'dsh-tui', schemaVersion: 1, kind: 'withdrawn', payload: {} }
const DELIVER = Symbol.for('dsh.subagent.deliverPrompt')
const AGENT_METHODS = ['followup', 'steer', 'inject', 'cancel', 'runMaintenance']
const INBOX_METHODS = ['append', 'prepend', 'remove', 'claim']
// How long the host may be kept waiting for a process that is starting or silent.
const PATIENCE_MS = 5000
const RESTART_MS = 250
const LONGEST_RESTART_MS = 60_000

const textBlocks = (text) => [{ type: 'text', text }]
const textOf = (blocks) => blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
const userMessage = (id, text, source) => ({ id, role: 'user', content: textBlocks(text), source })
const whenAborted = (signal) => new Promise((done) => signal.addEventListener('abort', done, { once: true }))
const within = (ms, work) => Promise.race([work, sleep(ms, undefined, { ref: false })])

class ProcessDown extends Error {
  message = "dsh-tui's plugin process is not running. `dsh-tui doctor` says why."
}

/** The Python process. It is started again whenever it ends, and ended when it stops answering. */
class PluginProcess {
  asked = new Map()
  serving = new Map()
  nextId = 1
  failuresInARow = 0
  /** Whether the process now being started came up. */
  started = Promise.withResolvers()

  constructor(config, bridge) {
    this.config = config
    this.bridge = bridge
  }

  start() {
    const [program, ...args] = this.config.command
    // The host's environment holds the API key, so the process gets only what the install noted.
    const child = spawn(program, args, { env: this.config.env, cwd: '/', detached: true })
    const since = Date.now()
    this.child = child
    this.lastWords = ''
    child.on('error', (error) => (this.lastWords = error.message))
    child.on('close', (code, signal) => this.bridge.safely(() => this.ended(signal ?? `exit code ${code}`, since)))
    child.stdin.on('error', () => {})
    child.stderr.on('data', (data) => (this.lastWords = (this.lastWords + data).slice(-2000)))
    createInterface(child.stdout).on('line', (line) => this.bridge.safely(() => this.receive(JSON.parse(line))))
    this.bridge.greet().then(
      () => this.started.resolve(true),
      (error) => {
        this.bridge.noteFault(error)
        child.kill('SIGKILL')
      },
    )
  }

  async ended(how, since) {
    this.child = undefined
    clearTimeout(this.silence)
    this.silence = undefined
    const cameUp = await Promise.race([this.started.promise, false])
    this.failuresInARow = cameUp && Date.now() - since > RESTART_MS ? 0 : this.failuresInARow + 1
    this.started.resolve(false)
    this.started = Promise.withResolvers()
    for (const question of this.asked.values()) question.reject(new ProcessDown())
    this.asked.clear()
    // What the old process began must be in the log before a new one reads it.
    for (const { abort } of this.serving.values()) abort.abort()
    await within(PATIENCE_MS, Promise.allSettled([...this.serving.values()].map(({ work }) => work)))
    if (this.stopped) return
    this.bridge.noteFailure(`${how} ${this.lastWords}`.trim())
    const delay = Math.min(RESTART_MS * 2 ** this.failuresInARow, LONGEST_RESTART_MS)
    this.restart = setTimeout(() => this.bridge.safely(() => this.start()), delay).unref()
  }

  stop() {
    this.stopped = true
    clearTimeout(this.restart)
    this.started.resolve(false)
    this.child?.kill('SIGKILL')
  }

  write(message) {
    this.child?.stdin.write(`${JSON.stringify(message)}\n`)
  }

  /** Ask the process that runs now. */
  request(method, params) {
    if (!this.child) return Promise.reject(new ProcessDown())
    const question = Promise.withResolvers()
    this.asked.set(this.nextId, question)
    this.write({ id: this.nextId++, method, params })
    this.watchSilence()
    return question.promise
  }

  /** Ask, after waiting out a restart. A question that dies with the process is put to `attempts` of them. */
  async ask(method, params, { attempts = 1 } = {}) {
    for (let attempt = 1; ; attempt++) {
      // One that keeps failing is not waited for.
      const patience = this.failuresInARow || this.stopped ? 0 : PATIENCE_MS
      if (!(await within(patience, this.started.promise))) throw new ProcessDown()
      try {
        return await this.request(method, params)
      } catch (error) {
        if (!(error instanceof ProcessDown) || attempt === attempts) throw error
      }
    }
  }

  /** An answer may take long, but a process that does not even answer a ping is hung. Idle, no timer runs. */
  watchSilence(pinged = false) {
    this.silence ??= setTimeout(() => {
      this.silence = undefined
      if (pinged && !this.heard) {
        this.lastWords = '(it stopped answering)'
        this.child?.kill('SIGKILL')
      } else if (this.asked.size) {
        this.heard = false
        this.write({ method: 'ping' })
        this.watchSilence(true)
      }
    }, PATIENCE_MS).unref()
  }

  receive({ id, method, params, result, error }) {
    this.heard = true
    if (method === 'abort') return this.serving.get(params.id)?.abort.abort()
    if (method === 'pong') return
    if (method) return this.serve(id, method, params)
    const question = this.asked.get(id)
    this.asked.delete(id)
    if (error === undefined) question?.resolve(result)
    else question?.reject(new Error(error))
  }

  async serve(id, method, params) {
    const child = this.child
    const call = { abort: new AbortController() }
    call.work = (async () => this.bridge.calls[method](params, call.abort.signal))()
    this.serving.set(id, call)
    const answer = await call.work.then(
      (result) => ({ id, result: result ?? null }),
      (error) => ({ id, error: String(error?.message ?? error) }),
    )
    if (this.serving.get(id) === call) this.serving.delete(id)
    if (child === this.child) this.write(answer)
  }
}

/** What the bridge keeps for one loaded agent. It outlasts the process. */
class Hosted {
  /** The process that has been told of this agent, and now gets its events. */
  knownTo = null
  setup = {}
  /** How to undo each registration, by its JSON. */
  registered = new Map()
  /** Steps and calls that wait at the hold. */
  waiting = new Set()
  runningCalls = new Map()
  /** The call of a program that started this subagent, if one did. */
  programCall = undefined

  constructor(agent) {
    this.agent = agent
    // The hold is in the log, so that it stands even if no process starts. A fork's copy names another session.
    const holds = insertedMessages(agent).filter(({ source }) => source.kind === RECORD_KIND && source.hold)
    const latest = holds.at(-1)?.source.hold
    this.holds = latest?.session === agent.id && latest.on
  }

  get activity() {
    const waiting = [...this.waiting]
    const calls = waiting.filter(({ callId }) => callId).map(({ callId, started }) => [callId, started])
    return {
      idle: this.agent.status === 'idle',
      heldStep: waiting.length > calls.length,
      heldCalls: Object.fromEntries(calls),
      runningCalls: [...this.runningCalls.keys()],
    }
  }
}

/** A record travels in a message that is queued and at once withdrawn, so the model never sees it. */
function appendRecord(agent, source) {
  const carrier = userMessage(randomUUID(), 'A record of dsh-tui.', { kind: RECORD_KIND, ...source })
  agent.inbox.append('next-step', carrier)
  agent.inbox.remove(carrier.id)
}

function insertedMessages(agent) {
  const splices = agent.session.snapshotEvents().filter((event) => event.type === 'agent/inbox/spliced')
  return splices.flatMap((event) => event.data.inserted ?? [])
}

class Bridge {
  hosted = new Map()
  /** Calls that the process makes itself, which pass the hold. */
  ownCalls = new Set()
  /** The child that `runChild` is starting. */
  startingChild = new AsyncLocalStorage()
  /** The call that a program of `run_code` is making. */
  programCall = new AsyncLocalStorage()
  status = { format: 1, hostPid: process.pid, since: Date.now(), failures: 0 }

  constructor(ctx, config) {
    this.ctx = ctx
    this.statusFile = join(config.statusFolder, `${process.pid}-${config.install}.json`)
    this.statusFolder = config.statusFolder
    this.status.install = config.install
    this.process = new PluginProcess(config, this)
  }

  start() {
    const { ctx } = this
    const on = (name, listener) => ctx.on(name, (...args) => this.safely(() => listener(...args)))
    const wrap = (name, hook) => ctx.on(name, (subject, next) => this.wrap(hook, subject, next), { prepend: true })
    ctx.effect(() => () => this.safely(() => this.stop()))
    on('agent/created', ({ agent, source }) => this.created(agent, source))
    on('agent/disposed', ({ agent }) => this.disposed(agent))
    on('agent/status', ({ agent }) => this.statusChanged(this.hosted.get(agent.id)))
    on('session/event', (session, event) => this.tellEvent(this.hosted.get(session.id), event))
    on('commands/change', () => this.tellOthersSoon())
    on('tools/change', () => this.tellOthersSoon())
    wrap('agent/pre-step', this.beforeStep)
    wrap('tools/pre-execute', this.beforeCall)
    wrap('tools/execute', this.aroundCall)
    for (const agent of ctx.agents.list()) this.adopt(agent)
    this.writeStatus({})
    // The host does not wait for this. Each session does, as it loads.
    this.process.start()
  }

  /** Whether the host is shutting down or the plugin is being removed, nothing that waits may go on. */
  stop() {
    this.process.stop()
    clearImmediate(this.othersDue)
    for (const hosted of this.hosted.values()) {
      if (hosted.waiting.size) hosted.agent.cancel({ kind: 'disposed' }, { keepInbox: true })
      this.applySetup(hosted, {})
    }
    rmSync(this.statusFile, { force: true })
  }

  async safely(work) {
    try {
      return await work()
    } catch (error) {
      this.noteFault(error)
    }
  }

  noteFault(error) {
    if (!(error instanceof ProcessDown)) this.writeStatus({ fault: String(error?.message ?? error) })
  }

  /** A fault in a hook of ours is noted, and the host goes on without it, unless that would pass a hold. */
  async wrap(hook, subject, next) {
    const hosted = this.hosted.get(subject.agent?.id)
    if (!hosted) return next()
    let passedOn = false
    try {
      return await hook.call(this, hosted, subject, () => ((passedOn = true), next()))
    } catch (error) {
      if (passedOn) throw error
      this.noteFault(error)
      if (this.isHeld(hosted)) throw error
      return next()
    }
  }

  writeStatus(changes) {
    Object.assign(this.status, changes)
    if (this.process.stopped) return
    try {
      mkdirSync(this.statusFolder, { recursive: true, mode: 0o700 })
      writeFileSync(`${this.statusFile}.tmp`, JSON.stringify(this.status), { mode: 0o600 })
      renameSync(`${this.statusFile}.tmp`, this.statusFile)
    } catch {
      // `doctor` then finds no status, and says so.
    }
  }

  noteFailure(failure) {
    this.writeStatus({ pid: null, failure, failedAt: Date.now(), failures: this.status.failures + 1 })
  }

  // Telling the process

  async greet() {
    const hello = { protocol: PROTOCOL, others: this.others(), report: this.status.report }
    const { child } = this.process
    const greeted = this.process.request('hello', hello)
    // One session that cannot be set up must not keep the process from the others.
    const setUp = Promise.allSettled([...this.hosted.values()].map((hosted) => this.tellOf(hosted)))
    await greeted
    await within(PATIENCE_MS, setUp)
    if (child !== this.process.child) throw new ProcessDown()
    this.writeStatus({ pid: child.pid })
  }

  /** What the host and other plugins offer to every session. */
  others() {
    const entries = [...(this.ctx.get('loader')?.entries() ?? [])].filter((entry) => entry.fiber?.state === 2)
    return {
      commands: this.ctx.commands.list(undefined).map(({ name }) => name),
      tools: this.ctx.tools.schemas(undefined).map(({ name }) => name),
      plugins: entries.map((entry) => entry.options.name).filter((name) => !name.startsWith('@deepseek-ai/')),
    }
  }

  tellOthersSoon() {
    this.othersDue ??= setImmediate(() => this.safely(() => this.tellOthers()))
  }

  tellOthers() {
    this.othersDue = undefined
    const others = this.others()
    if (JSON.stringify(others) === this.othersTold) return
    this.othersTold = JSON.stringify(others)
    this.process.write({ method: 'others', params: others })
  }

  /** Send an agent's whole history. The answer comes once the process has set the session up. */
  tellOf(hosted) {
    const { agent, requestedId } = hosted
    hosted.knownTo = this.process.child
    const headless = !this.ctx.get('sessionController')
    this.process.write({ method: 'opened', params: { session: agent.id, requestedId, headless } })
    this.tellEvent(hosted, { ...agent.session.header, type: 'session' })
    for (const event of agent.session.snapshotEvents()) this.tellEvent(hosted, event)
    this.tellActivity(hosted)
    return this.process.request('loaded', { session: agent.id })
  }

  tell(hosted, method, params) {
    if (hosted?.knownTo && hosted.knownTo === this.process.child) {
      this.process.write({ method, session: hosted.agent.id, params })
    }
  }

  tellEvent(hosted, event) {
    // A reply repeats itself piece by piece in `stream`, which nothing of ours reads.
    this.tell(hosted, 'event', event.data?.stream ? { ...event, data: { ...event.data, stream: undefined } } : event)
  }

  tellActivity(hosted) {
    this.tell(hosted, 'activity', hosted.activity)
  }

  // The host's hooks

  adopt(agent) {
    const hosted = new Hosted(agent)
    this.hosted.set(agent.id, hosted)
    const missing = [
      ...AGENT_METHODS.filter((name) => !agent[name]),
      ...INBOX_METHODS.filter((name) => !agent.inbox?.[name]),
    ]
    if (missing.length) this.writeStatus({ fault: `this host's agents lack ${missing.join(', ')}` })
    else this.noteWithdrawals(agent)
    return hosted
  }

  /** A withdrawal and a shutdown leave the same event, but only the first calls `remove`. Log which it was. */
  noteWithdrawals(agent) {
    const { inbox } = agent
    const { remove } = Object.getPrototypeOf(inbox)
    inbox.remove = (id) => {
      const isPrompt = [...inbox.nextStep, ...inbox.nextTurn].some((one) => one.id === id && one.source.kind === 'user')
      const removed = remove.call(inbox, id)
      if (isPrompt && !this.process.stopped) {
        this.safely(() => appendRecord(agent, { record: { ...WITHDRAWN, recordId: randomUUID() } }))
      }
      return removed
    }
  }

  created(agent, source) {
    const hosted = this.adopt(agent)
    hosted.programCall = this.programCall.getStore()
    const child = this.startingChild.getStore()
    if (child && !child.found && agent.session.header.parentSession === child.session) {
      child.found = true
      hosted.requestedId = child.id
      if (child.tools) this.restrict(agent, child.tools)
    }
    const setUp = this.process.child && within(PATIENCE_MS, this.safely(() => this.tellOf(hosted)))
    // DSH 0.1.5, which names no source, does not wait for this hook. No turn starts during maintenance.
    return source ? setUp : agent.runMaintenance(async () => setUp)
  }

  restrict(agent, allowed) {
    const isAllowed = (name) => allowed.includes(name) || this.hosted.get(agent.id)?.registered.has(`tool ${name}`)
    const { tools } = agent.ctx
    tools.guard(({ name }) => (isAllowed(name) ? undefined : `${name} is not available in this session`))
    agent.ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
      const assembly = await next()
      return { ...assembly, tools: assembly.tools.filter(({ name }) => isAllowed(name)) }
    })
    // This also takes the other tools' guidance out of the prompt.
    const known = tools.view(agent).restrictableNames
    tools.restrict({ allow: allowed.filter((name) => known.has(name)) })
  }

  disposed(agent) {
    this.tell(this.hosted.get(agent.id), 'unloaded')
    this.hosted.delete(agent.id)
  }

  statusChanged(hosted) {
    if (!hosted) return
    const { agent } = hosted
    this.tellActivity(hosted)
    if (agent.status !== 'idle') return
    const isHeadlessRoot = !this.ctx.get('sessionController') && agent.session.header.origin !== 'subagent'
    if (isHeadlessRoot) return agent.runMaintenance((signal) => this.linger(hosted, signal))
    const told = this.process.ask('idle', { session: agent.id }, { attempts: 2 })
    const canWait = hosted.setup.settlesAfterIdle && agent.phase?.kind === 'idle'
    return canWait ? agent.runMaintenance((signal) => Promise.race([told, whenAborted(signal)])) : told
  }

  /** `dsh headless` exits when its agent is idle. Put that off until the process lets go, or a message wakes it. */
  async linger({ agent }, signal) {
    const woken = Promise.withResolvers()
    const stopListening = agent.ctx.on('agent/inbox/inserted', () => {
      queueMicrotask(() => agent.phase?.wakeRequested && woken.resolve())
    })
    const letGo = this.process.ask('linger', { session: agent.id }, { attempts: Infinity })
    try {
      const parting = await Promise.race([letGo, woken.promise, whenAborted(signal).then(() => null)])
      if (parting?.words) process.stderr.write(`${parting.words}\n`)
    } finally {
      stopListening()
    }
  }

  /** Set the code of a headless run, however it ends: the host's own is 0 after SIGTERM. Null leaves it to the host. */
  exitWith(code) {
    if (this.exitCode === undefined) process.once('exit', (own) => (process.exitCode = this.exitCode ?? own))
    this.exitCode = code
  }

  isHeld(hosted) {
    if (!hosted) return false
    const { origin, parentSession } = hosted.agent.session.header
    // A program that has started runs to its end, and so must a subagent that it is waiting for.
    const isAwaited = hosted.programCall?.isOpen && !hosted.programCall.signal.aborted
    return hosted.holds || (origin === 'subagent' && !isAwaited && this.isHeld(this.hosted.get(parentSession)))
  }

  hold(hosted) {
    hosted.holds = true
    for (const one of this.hosted.values()) if (this.isHeld(one)) this.tellActivity(one)
  }

  /** With `skipReason`, the calls that wait are refused, and so are the rest of their step's. */
  release(hosted, skipReason) {
    hosted.holds = false
    for (const one of this.hosted.values()) {
      if (this.isHeld(one)) continue
      if (skipReason && Object.keys(one.activity.heldCalls).length) one.skipReason = skipReason
      for (const waiter of one.waiting) waiter.wake()
    }
  }

  /** Wait until no hold covers the agent, or its turn is aborted. */
  async waitAtHold(hosted, signal, call = {}) {
    if (!this.isHeld(hosted)) return
    const waiter = { ...call, signal }
    hosted.waiting.add(waiter)
    this.tellActivity(hosted)
    while (this.isHeld(hosted) && !signal.aborted) {
      await Promise.race([new Promise((wake) => (waiter.wake = wake)), whenAborted(signal)])
    }
    hosted.waiting.delete(waiter)
    this.tellActivity(hosted)
  }

  async beforeStep(hosted, { agent, messages, turn, step, signal }, next) {
    hosted.skipReason = undefined
    const hadMessages = messages.length > 0
    if (hosted.setup.checksSteps) {
      await this.safely(() => this.editMessages(agent, messages, signal))
      // The process may have taken minutes, and what was steered meanwhile belongs in this step.
      if (step > 1 && !signal.aborted) messages.push(...agent.inbox.claim('next-step', turn))
    }
    if (this.isHeld(hosted) || signal.aborted) {
      // The step has taken its messages from the inbox, where alone they would outlive a stop or a crash.
      const goalRound = messages.filter(({ source }) => source.kind === 'goal')
      for (const message of messages.toReversed()) {
        if (!goalRound.includes(message)) agent.inbox.prepend('next-step', message)
      }
      await this.ctx.sessions.flush(agent.session)
      await this.waitAtHold(hosted, signal)
      if (signal.aborted) return { kind: 'reject' }
      messages.splice(0, Infinity, ...goalRound, ...agent.inbox.claim('next-step', turn))
      if (step === 1 && !messages.length) messages.push(...agent.inbox.claim('next-turn', turn))
    }
    // A turn whose messages were all withdrawn or dropped ends without asking the model.
    const isEmptyTurn = step === 1 && hadMessages && !messages.length
    return isEmptyTurn ? { kind: 'reject' } : next()
  }

  async editMessages(agent, messages, signal) {
    const shown = messages.map(({ id, content, source }) => ({ id, content, source }))
    const answer = this.process.ask('step', { session: agent.id, messages: shown }, { attempts: 2 })
    const edits = await Promise.race([answer, whenAborted(signal).then(() => ({}))])
    const kept = messages.filter(({ id }) => edits[id] !== null)
    const edited = kept.map((message) => (message.id in edits ? { ...message, content: textBlocks(edits[message.id]) } : message))
    messages.splice(0, Infinity, ...edited)
  }

  async beforeCall(hosted, exec, next) {
    // A call inside `run_code` is not held, since waiting would use up the program's time limit.
    const canBeHeld = !exec.parent && !this.ownCalls.has(exec.callId)
    let reason
    if (canBeHeld) {
      await this.waitAtHold(hosted, exec.signal, { callId: exec.callId, started: false })
      reason = hosted.skipReason
    }
    if (!reason && hosted.setup.checksCalls && !exec.signal.aborted) {
      const call = { call_id: exec.callId, name: exec.name, arguments: JSON.stringify(exec.arguments) }
      // With no process to ask, a call that needs its leave is refused.
      reason = await this.process.ask('call', { session: hosted.agent.id, call }, { attempts: 2 }).catch(String)
    }
    return reason ? { kind: 'deny', reason } : next()
  }

  /** Let the process interrupt a call without ending the turn. The model sees one call and one result. */
  async aroundCall(hosted, exec, next) {
    if (exec.parent) {
      const call = { isOpen: true, signal: exec.signal }
      return this.programCall.run(call, next).finally(() => (call.isOpen = false))
    }
    if (this.ownCalls.has(exec.callId)) return next()
    const { signal, callId } = exec
    let result
    while (true) {
      // Before the first run too: a hold may have come while the call awaited approval.
      await this.waitAtHold(hosted, signal, { callId, started: result !== undefined })
      if (result && (signal.aborted || hosted.skipReason)) return result
      const interruption = new AbortController()
      if (hosted.skipReason) interruption.abort()
      hosted.runningCalls.set(callId, interruption)
      exec.signal = AbortSignal.any([signal, interruption.signal])
      try {
        result = await next()
      } finally {
        exec.signal = signal
        hosted.runningCalls.delete(callId)
      }
      if (!interruption.signal.aborted || !result.isError) break
    }
    if (this.isHeld(hosted)) this.tellActivity(hosted)
    return result
  }

  // What a session is offered

  applySetup(hosted, setup) {
    const { agent, registered } = hosted
    const wanted = new Map()
    const want = (kind, register) => (item) => wanted.set(`${kind} ${item.name}`, { item, register })
    setup.tools?.forEach(want('tool', (tool) => agent.ctx.tools.register(this.tool(agent, tool))))
    setup.commands?.forEach(want('command', (command) => agent.ctx.get('commands').register(this.command(agent, command))))
    setup.sections?.forEach(want('section', (section) => agent.ctx.get('systemPrompt').section(section)))
    // A program of `run_code` can write files without making any call that could be checked.
    if (setup.checksCalls) want('presentation', ({ name }) => agent.ctx.tools.presentAs(name))({ name: 'native' })
    hosted.setup = setup
    for (const [key, { json, undo }] of registered) {
      if (JSON.stringify(wanted.get(key)?.item) === json) continue
      registered.delete(key)
      undo()
    }
    for (const [key, { item, register }] of wanted) {
      if (!registered.has(key)) registered.set(key, { json: JSON.stringify(item), undo: register(item) })
    }
  }

  tool(agent, definition) {
    const execute = async (args, exec) => {
      const params = { session: agent.id, name: definition.name, text: JSON.stringify(args) }
      const answer = await Promise.race([this.process.ask('tool', params), whenAborted(exec.signal).then(() => ({}))])
      if (answer.concludesTurn) exec.concludeTurn()
      return answer.text ?? ''
    }
    return { ...definition, execute, output: { schema: { type: 'string' }, render: (_args, text) => textBlocks(text) } }
  }

  command(agent, { name, description, hint }) {
    const handler = ({ rawInput }) =>
      this.process.ask('command', { session: agent.id, name, text: rawInput }).then(
        (text) => ({ kind: 'success', text }),
        (error) => ({ kind: 'error', text: error.message }),
      )
    return { name, description, handler, ...(hint && { input: { hint } }) }
  }

  // The process's calls

  get(session) {
    if (!this.hosted.has(session)) throw new Error(`session ${session} is not loaded`)
    return this.hosted.get(session)
  }

  calls = {
    report: (report) => this.writeStatus({ report }),

    setup: ({ session, exitCode, ...setup }) => {
      if (exitCode !== undefined) this.exitWith(exitCode)
      this.applySetup(this.get(session), setup)
    },

    record: async ({ session, record, hold, skipReason }) => {
      const hosted = this.get(session)
      const { agent } = hosted
      appendRecord(agent, { record, ...(hold !== null && { hold: { session, on: hold } }) })
      if (hold) this.hold(hosted)
      await this.ctx.sessions.flush(agent.session)
      // Only now, or a crash could leave a call that has run on record as one that never started.
      if (hold === false) this.release(hosted, skipReason)
    },

    /** With `afterSeq`, only if nothing has been logged since. */
    send: async ({ session, id, text, source, how, afterSeq }) => {
      const { agent } = this.get(session)
      if (afterSeq !== null && agent.session.seq !== afterSeq + 1) return false
      agent[how](userMessage(id, text, source))
      await this.ctx.sessions.flush(agent.session)
      return true
    },

    /** This loads a child that has settled. Its next end wakes the parent. */
    sendToChild: async ({ session, child, text, source }) => {
      const never = new AbortController().signal
      await this.ctx.get('subagents')[DELIVER](this.get(session).agent, child, textBlocks(text), source, never, 'queue')
      const loaded = this.hosted.get(child)
      if (loaded) await this.ctx.sessions.flush(loaded.agent.session)
    },

    /** Queue messages from the log again, as they were first sent. Nothing wakes. */
    requeue: async ({ session, messages }) => {
      const { agent } = this.get(session)
      const originals = new Map(insertedMessages(agent).map((message) => [message.id, message]))
      for (const { id, target } of messages.toReversed()) agent.inbox.prepend(target, originals.get(id))
      await this.ctx.sessions.flush(agent.session)
    },

    /** Only a new message wakes an agent, so its last one is sent afresh. */
    wake: ({ session }) => {
      const { agent } = this.get(session)
      const queued = agent.inbox.nextTurn.at(-1)
      const message = queued ?? agent.inbox.nextStep.at(-1)
      if (!message || agent.status !== 'idle') return
      agent.inbox.remove(message.id)
      agent[queued ? 'followup' : 'steer'](message)
    },

    stopTurn: ({ session, cause }) => this.get(session).agent.cancel(cause, { keepInbox: true }),

    interrupt: ({ session, callId }) => this.get(session).runningCalls.get(callId)?.abort(),

    load: async ({ session }) => {
      await this.ctx.get('loader').await() // the host may still be starting
      // The process may be up before the rest of the host is.
      await this.ctx.get('loader')?.await().catch(() => {})
      const { error } = await this.ctx.get('sessionController').resolveAgent(session)
      if (error) throw new Error(error.message ?? error.code)
    },

    create: async ({ session, cwd }) => void (await this.ctx.get('sessionController').create({ sessionId: session, cwd })),

    runCommand: async ({ session, line }, signal) => {
      const done = await this.ctx.commands.execute(this.get(session).agent, line, [], signal)
      if (done?.result.kind !== 'success') throw new Error(done?.result.text ?? `no such command: ${line}`)
      return done.result.text ?? ''
    },

    /** The call passes the host's own checks and sandbox, but is not logged. */
    runTool: async ({ session, name, args }, signal) => {
      const { agent, waiting } = this.get(session)
      const callId = `dsh-tui-${randomUUID()}`
      const stopped = AbortSignal.any([signal, ...[...waiting].map((waiter) => waiter.signal)])
      this.ownCalls.add(callId)
      try {
        const result = await this.ctx.tools.execute({ callId, name, arguments: JSON.parse(args), agent, signal: stopped })
        stopped.throwIfAborted()
        return textOf(result.content)
      } finally {
        this.ownCalls.delete(callId)
      }
    },

    runCheck: async ({ session: id, command, timeoutMs, readOnly }, signal) => {
      const { session } = this.get(id).agent
      const shell = this.ctx.get('shell')
      const deadline = AbortSignal.timeout(timeoutMs)
      const spec = shell.resolve({
        command,
        timeoutMs,
        onExpiry: 'none',
        signal: AbortSignal.any([signal, deadline]),
        workdir: this.ctx.get('workingDirectory')?.get(session) ?? session.header.cwd,
        // Without this the host's default would apply, and not the session's own permission.
        sandboxPolicy: this.ctx.get('sandboxPolicy').resolve({ session, ...(readOnly && { mode: 'read-only' }) }),
      })
      const ran = await (shell.execute ? (await shell.execute(spec)).result() : shell.run(spec))
      return {
        exitCode: ran.exitCode ?? null,
        timedOut: ran.timedOut || deadline.aborted,
        denied: ran.sandbox?.denied ?? false,
        stdout: ran.stdout.text,
        stderr: ran.stderr.text,
      }
    },

    /** Run a fresh child to its end, without waking the parent. */
    runChild: async (child, signal) => {
      const { id: childId, label, model } = child
      const subagents = this.ctx.get('subagents')
      const request = { parent: this.get(child.session).agent, prompt: textBlocks(child.prompt) }
      if (model) request.agentOptions = { model }
      const run = await this.startingChild.run(child, () =>
        subagents.startActivation
          ? subagents.startActivation({ provider: 'spawn', label, childId, signal, delivery: 'caller', request })
          : subagents.start('spawn', { ...request, label, signal }),
      )
      try {
        const end = signal.aborted ? undefined : await Promise.race([run.result, whenAborted(signal)])
        return { id: run.childId ?? run.id, stopReason: end?.stopReason ?? 'aborted', text: textOf(end?.output ?? []) }
      } finally {
        await run.dispose()
      }
    },
  }
}

export async function apply(ctx, config) {
  const bridge = new Bridge(ctx, config)
  await bridge.safely(() => bridge.start())
}
