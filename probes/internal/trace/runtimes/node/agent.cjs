// Tells the tracer what the program has begun to wait for, whenever a turn of the event loop ends.
// Only there can Node run a signal's listener. In a hang, it tells what keeps the loop alive.
'use strict';

/** @typedef {NodeJS.CallSite[]} Stack */

const DESCRIPTOR = 0x7ffffff2;
const HANG_SIGNAL = 'SIGSTKFLT';
const STOP = 2; // answers
const ENDED = 3;
const MOST_FRAMES = 24;
const MOST_WAITS = 32; // of a turn
const MOST_KEPT = 2000; // timers, and awaits
/** The resources that end by one callback. */
const ONE_SHOT = /REQ|QUERY|(WRITE|SHUTDOWN|CONNECT|PROCESS)WRAP|^Timeout$|^Immediate$/;

// Children are forked with these options, and get an agent of their own.
process.execArgv = process.execArgv.filter((option) => option !== `--require=${__filename}`);
Reflect.defineProperty(process, '_preload_modules', { value: process._preload_modules.filter((file) => file !== __filename) });
delete require.cache[__filename];
if (!require('worker_threads').isMainThread) return;

const { createHook, executionAsyncResource } = require('async_hooks');
const { readSync } = require('fs');
const { promiseHooks } = require('v8');
const { nextTick } = process; // the program may replace them
const { queueMicrotask } = globalThis;

/** @type {(message: string) => number} gives the tracer's answer */
const tell = (message) => readSync(DESCRIPTOR, Buffer.from(message));

/** @type {Map<object, Stack>} what this turn has begun to wait for */
const begun = new Map();
/** @type {Map<Promise<unknown>, {stack: Stack, inShutdown: boolean}>} */
const awaits = new Map();
/** @type {Set<NodeJS.Timeout>} */
const timers = new Set();
/** @type {WeakMap<object, Stack>} */
const madeAt = new WeakMap();
/** @type {Map<string, Stack>} */
const handlers = new Map();
const signals = new WeakSet();
let seeking = tell('hello') !== ENDED;
let signalled = false;
let callbacks = 0;
let turnIsWatched = false;
let inAgent = false;

/** @returns {Stack | undefined} the present one, unless it has only Node's own frames */
function stackHere() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  try {
    Error.prepareStackTrace = (_, sites) => sites;
    Error.stackTraceLimit = MOST_FRAMES;
    Error.captureStackTrace(holder);
    const stack = holder.stack.filter((site) => site.getFileName() && site.getFileName() !== __filename);
    const isOfHook = (site) => /^node:internal\/(async|promise)_hooks/.test(site.getFileName());
    return stack.some((site) => !site.getFileName().startsWith('node:')) ? stack.filter((site) => !isOfHook(site)) : undefined;
  } catch {
    return undefined; // it is formatting a stack, has frozen Error, or has no room left on its own
  } finally {
    Reflect.set(Error, 'prepareStackTrace', prepareStackTrace);
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}

/** @type {(kind: string, name: string, state: string, stack?: Stack) => string} */
function written(kind, name, state, stack = []) {
  const frames = stack.map((site) => [
    site.getFileName(), site.getLineNumber(), site.getColumnNumber(), site.getFunctionName(),
    site.getEnclosingLineNumber(), site.getEnclosingColumnNumber(),
  ].join('\t'));
  return [`@${kind}\t${name}\t${state}`, ...frames].join('\n');
}

/** @type {(resource: object, stack?: Stack) => void} */
function beginWait(resource, stack) {
  if (!seeking || !stack || begun.size >= 4 * MOST_WAITS) return;
  begun.set(resource, stack);
  if (!turnIsWatched) watchTurn();
}

/** The turn is over once a microtask and a tick of ours are all that has run. */
function watchTurn() {
  const ours = 2;
  const before = callbacks;
  const unseen = (schedule, callback) => {
    inAgent = true;
    schedule(callback);
    inAgent = false;
  };
  turnIsWatched = true;
  unseen(queueMicrotask, () => unseen(nextTick, () => (callbacks - before > ours ? watchTurn() : endTurn())));
}

function endTurn() {
  const waits = [...begun].filter(([resource]) => !resource._destroyed && resource.hasRef?.() !== false).slice(0, MOST_WAITS);
  begun.clear();
  turnIsWatched = false;
  if (waits.length === 0) return;
  const answer = tell(['turn', ...waits.map(([, stack]) => written('await', '', '', stack))].join('\n'));
  seeking = answer !== ENDED;
  if (answer === STOP) {
    tell(['stand', ...[...handlers].map(([name, stack]) => written('handler', name, '', stack))].join('\n'));
    // Our pause is not to make a timer due before the loop has looked for the signal.
    for (const [resource] of waits) if (timers.has(resource)) resource.refresh();
  }
}

/** @type {(id: number, type: string, trigger: number, resource: object) => void} */
function onResource(_id, type, _trigger, resource) {
  if (type === 'PROMISE') {
    // These come of having a hook, and console.log would print them.
    for (const symbol of Object.getOwnPropertySymbols(resource)) {
      if (symbol.description?.endsWith('async_id_symbol')) Reflect.defineProperty(resource, symbol, { enumerable: false });
    }
    return;
  }
  if (inAgent) return;
  const stack = stackHere();
  const made = stack ?? madeAt.get(executionAsyncResource()); // as a server is, once its host has been looked up
  if (made) madeAt.set(resource, made);
  if (type === 'SIGNALWRAP') signals.add(resource);
  if (type === 'Timeout') {
    if (timers.size % MOST_KEPT === MOST_KEPT - 1) timers.forEach((timer) => timer._destroyed && timers.delete(timer));
    timers.add(resource);
  }
  if (ONE_SHOT.test(type)) beginWait(resource, stack);
}

function onCallback() {
  const resource = executionAsyncResource();
  callbacks++;
  signalled ||= signals.has(resource);
  if (resource._repeat) beginWait(resource, madeAt.get(resource));
}

/** @type {(promise: Promise<unknown>, awaited?: Promise<unknown>) => void} */
function onPromise(promise, awaited) {
  const stack = awaited && stackHere();
  if (!stack) return;
  if (awaits.size === MOST_KEPT) awaits.delete(awaits.keys().next().value);
  awaits.set(promise, { stack, inShutdown: signalled });
  beginWait(promise, stack);
}

/** @type {(promise: Promise<unknown>) => void} */
function endAwait(promise) {
  awaits.delete(promise);
  begun.delete(promise);
}

/** @type {(owner: object) => string | undefined} */
function describeHandle(owner) {
  const handle = owner._handle ?? owner;
  const where = (address) => (typeof address === 'string' ? address : `${address?.address}:${address?.port}`);
  const as = (kind, state) => written(kind, '', state, madeAt.get(handle));
  if (owner.listening) return as('server', `listens on ${where(owner.address())}`);
  if (owner.spawnfile) return as('child', `runs ${owner.spawnfile}`);
  if (!('remoteAddress' in owner)) return as('handle', owner.constructor.name === 'Pipe' ? 'a channel to a parent or a child' : owner.constructor.name);
  if (!handle.reading && !handle.writeQueueSize && !owner.connecting) return undefined;
  if (owner.server) return as('socket', `accepted on port ${owner.localPort}`);
  return as('socket', owner.remoteAddress ? `connected to ${owner.remoteAddress}:${owner.remotePort}` : 'a pipe, or not yet connected');
}

/** What the shutdown itself awaits comes first, and what merely never settled comes last. */
function tellHang() {
  const awaiting = (when) => [...awaits.values()].filter((a) => a.inShutdown === when).map((a) => written('await', '', '', a.stack));
  const alive = [...timers].filter((timer) => !timer._destroyed && timer.hasRef()).map((timer) =>
    written('timer', '', `${timer._repeat ? 'every' : 'once, after'} ${timer._idleTimeout} ms`, madeAt.get(timer)));
  const handles = process._getActiveHandles().map(describeHandle).filter(Boolean);
  tell(['hang', ...awaiting(true), ...alive, ...handles, ...awaiting(false)].join('\n'));
}

process.on(HANG_SIGNAL, tellHang);
process.on('newListener', (event) => {
  const stack = /^SIG[A-Z12]+$/.test(String(event)) && stackHere();
  if (stack) handlers.set(event.slice('SIG'.length), stack);
});
createHook({ init: onResource, before: onCallback }).enable();
promiseHooks.createHook({ init: onPromise, before: endAwait, settled: endAwait });
