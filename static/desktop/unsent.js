// The queue of messages that the engine has not acknowledged. Every signed-in page sends them, in order within a conversation.

import { pauseInComposition } from "./composition.js";
import { deliver, findReceipt } from "./delivery.js";
import { Draft } from "./draft.js";
import { isConversationGone, isLost, Lost, Refused, showBreak, showUnsent } from "./engine.js";
import { announceChange } from "./live.js";
import { Records } from "./storage.js";
import { isClosed, silenceOf, thisTab } from "./tab.js";
import { release } from "./uploads.js";

/**
 * @import {Message, Receipt} from "./delivery.js"
 *
 * @typedef {object} Listener
 * @property {() => void} changed
 * @property {(message: Message, receipt: Receipt) => void} arrived
 * @property {(message: Message) => void} orphaned Its conversation is gone, and it is a draft again.
 */

const TICK_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
/** Long enough for a tab to reload. Taking a live tab's message by mistake does no harm: it keeps its id. */
const TAKE_OVER_MS = 15_000;

/** Named `tab:requestId`. */
const records = new Records("unsent");
/** @type {Message[]} This tab's, oldest first. */
let messages = [];
/** @type {WeakSet<Message>} Those that storage would not take. */
const onlyInMemory = new WeakSet();
/** @type {Set<string>} Conversations with a request under way. */
const busy = new Set();
/** @type {Map<string, {failures: number, at: number}>} When each conversation may try again. */
const retries = new Map();
/** @type {Listener | undefined} */
let listener;

/** @param {Listener} composer */
export function listen(composer) {
  listener = composer;
}

/** @param {string} conversationId */
export function unsentIn(conversationId) {
  return messages.filter((message) => message.conversationId === conversationId);
}

/** Whether any tab holds a message that the engine may not have. */
export function anyUnsent() {
  return messages.length > 0 || records.names.length > 0;
}

/** @param {string} conversationId */
export function isBusy(conversationId) {
  return busy.has(conversationId);
}

/**
 * Keep a message, and send it after those before it.
 * @param {Omit<Message, "writtenAt">} content
 */
export function enqueue(content) {
  const writtenAt = Math.max(Date.now(), (messages.at(-1)?.writtenAt ?? 0) + 1);
  const failed = isLost() || unsentIn(content.conversationId).some((earlier) => earlier.failed);
  const message = { ...content, writtenAt, failed };
  messages.push(message);
  save(message);
  changed();
  send(content.conversationId);
}

/**
 * Send a conversation's messages, stopping at the first that fails.
 * @param {string} conversationId
 */
export function send(conversationId) {
  return exclusively(conversationId, async () => {
    for (let message; (message = unsentIn(conversationId)[0]); ) {
      try {
        const receipt = await deliver(message);
        showBreak(null);
        acknowledge(message, receipt);
      } catch (error) {
        if (messages.includes(message)) return fail(message, error);
      }
    }
  });
}

/**
 * Make a message a draft again, once the engine has said that it did not arrive.
 * @param {Message} message
 */
export function edit(message) {
  return exclusively(message.conversationId, async () => void (await returnToDraft(message)));
}

/**
 * Remove a message that the engine has.
 * @param {Message} message
 * @param {Receipt} receipt
 */
export function acknowledge(message, receipt) {
  if (!messages.includes(message)) return;
  remove(message);
  message.files.forEach(release);
  retries.delete(message.conversationId);
  for (const later of unsentIn(message.conversationId)) save(Object.assign(later, { starts: null }));
  listener?.arrived(message, receipt);
  changed();
}

/** @param {string} conversationId One that the person has just deleted. */
export function discardUnsent(conversationId) {
  for (const message of unsentIn(conversationId)) {
    remove(message);
    message.files.forEach(release);
  }
  changed();
}

/**
 * One job at a time in a conversation keeps the order, and keeps a message from being edited as it leaves.
 * @param {string} conversationId
 * @param {() => Promise<void>} job
 */
async function exclusively(conversationId, job) {
  if (busy.has(conversationId)) return;
  busy.add(conversationId);
  changed();
  try {
    await job();
  } finally {
    busy.delete(conversationId);
    changed();
  }
}

/**
 * @param {Message} message
 * @param {unknown} error
 */
async function fail(message, error) {
  const { conversationId } = message;
  const failures = (retries.get(conversationId)?.failures ?? 0) + 1;
  retries.set(conversationId, { failures, at: Date.now() + Math.min(TICK_MS * 2 ** failures, LONGEST_WAIT_MS) });
  if (isConversationGone(error) && (await returnOrphans(conversationId))) return;
  message.refusal = error instanceof Refused ? error.message : "";
  for (const each of unsentIn(conversationId)) save(Object.assign(each, { failed: true }));
  if (!(error instanceof Refused || error instanceof Lost)) throw error;
}

/**
 * @param {string} conversationId
 * @returns {Promise<boolean>} Whether the engine could be asked about them all.
 */
async function returnOrphans(conversationId) {
  announceChange(conversationId);
  try {
    for (const message of unsentIn(conversationId).reverse()) {
      if (await returnToDraft(message)) listener?.orphaned(message);
    }
    return true;
  } catch (error) {
    if (error instanceof Lost) return false;
    throw error;
  }
}

/**
 * @param {Message} message
 * @returns {Promise<boolean>} False if it had arrived after all.
 */
async function returnToDraft(message) {
  const receipt = await findReceipt(message.requestId);
  if (receipt) acknowledge(message, receipt);
  await pauseInComposition();
  if (!messages.includes(message)) return false;
  Draft.of(message.starts ? "" : message.conversationId).prepend(message);
  remove(message);
  return true;
}

/** @param {Message} message */
function save(message) {
  if (!records.write(`${thisTab}:${message.requestId}`, message)) onlyInMemory.add(message);
}

/** @param {Message} message */
function remove(message) {
  messages = messages.filter((other) => other !== message);
  records.remove(`${thisTab}:${message.requestId}`);
}

function changed() {
  const failed = messages.find((message) => message.failed);
  showUnsent(failed ? { refusal: failed.refusal ?? "", url: addressOf(failed) } : null);
  listener?.changed();
}

/** @param {Message} message */
function addressOf({ starts, conversationId }) {
  return starts ? `/?${new URLSearchParams({ ...starts, starting: conversationId })}` : `/c/${conversationId}`;
}

/** @param {(tab: string) => boolean} wanted Picks the tabs whose stored messages this one takes on. */
function takeOver(wanted) {
  for (const name of records.names) {
    const [tab] = name.split(":");
    const message = wanted(tab) && records.read(name);
    if (!message) continue;
    if (!messages.some(({ requestId }) => requestId === message.requestId)) messages.push(message);
    // What was refused gets one more try in each page: the cause may have passed.
    message.refusal = "";
    messages.sort((a, b) => a.writtenAt - b.writtenAt);
    save(message);
    if (tab !== thisTab && !onlyInMemory.has(message)) records.remove(name);
    changed();
  }
}

function tick() {
  if (isLost()) {
    for (const message of messages.filter(({ failed }) => !failed)) save(Object.assign(message, { failed: true }));
    return changed();
  }
  if (!document.hidden) takeOver((tab) => tab !== thisTab && silenceOf(tab) > TAKE_OVER_MS);
  for (const conversationId of new Set(messages.map((message) => message.conversationId))) {
    const due = Date.now() >= (retries.get(conversationId)?.at ?? 0);
    if (due && !unsentIn(conversationId)[0].refusal) send(conversationId);
  }
}

records.onRemoved((name) => {
  messages = messages.filter(({ requestId }) => name !== `${thisTab}:${requestId}`);
  changed();
});
addEventListener("beforeunload", (event) => {
  if (messages.some((message) => onlyInMemory.has(message))) event.preventDefault();
});

takeOver((tab) => tab === thisTab || isClosed(tab));
// Not at once: the composer has yet to listen.
setInterval(tick, TICK_MS);
