// Tells this tab of changes: at once from the hub's streams, and as a fallback from a slow poll,
// which also notices a lost engine and its return.

import { askJson, isLost, renewCsrfToken, report, showBreak } from "./engine.js";
import { noteConversation, setUnseen } from "./unseen.js";

const TICK_MS = 1500;
const PULSE_MS = 5000;

/** @typedef {(name: string, data: any) => void} AnswerListener */

/** @type {Map<string, AnswerListener>} */
const answerListeners = new Map();
/** @type {((conversationId?: string) => void)[]} */
const changeListeners = [];
const hub = openHub();
/** @type {string | undefined} It changes when a backup is restored. */
let firstEpoch;
let revision = -1;
let pulsedAt = 0;
let pulsing = false;

/** @param {(conversationId?: string) => void} listener Without an id, anything may have changed. */
export function onChange(listener) {
  changeListeners.push(listener);
}

/** @param {string} [conversationId] */
export function announceChange(conversationId) {
  for (const listener of changeListeners) listener(conversationId);
}

/**
 * Subscribe to a turn's answer from its beginning.
 * @param {string} turn
 * @param {AnswerListener} listener
 */
export function follow(turn, listener) {
  answerListeners.set(turn, listener);
  hub.postMessage({ name: "follow", turn });
}

/** @param {string} turn */
export function unfollow(turn) {
  if (answerListeners.delete(turn)) hub.postMessage({ name: "unfollow", turn });
}

/** A shared worker, because it works on plain http too, where Web Locks do not exist. */
function openHub() {
  if ("SharedWorker" in window) {
    const name = `${document.body.dataset.account} ${document.documentElement.lang}`;
    return new SharedWorker(new URL("hub.js", import.meta.url), { type: "module", name }).port;
  }
  const { port1, port2 } = new MessageChannel();
  import("./hub.js").then(({ connect }) => connect(port2));
  return port1;
}

async function pulse() {
  if (pulsing) return;
  pulsing = true;
  try {
    const { revision: latest, epoch, csrf_token: token, unseen } = await askJson("GET", "/desktop/pulse");
    if (epoch !== (firstEpoch ??= epoch)) return location.assign("/?restored=true");
    renewCsrfToken(token);
    setUnseen(unseen);
    const back = isLost();
    showBreak(null);
    if (back) hub.postMessage({ name: "reconnect" });
    if (back || latest !== revision) announceChange();
    revision = latest;
  } catch (error) {
    report(error);
  } finally {
    pulsing = false;
    pulsedAt = Date.now();
  }
}

hub.onmessage = ({ data: { name, data } }) => {
  if (name === "conversation") noteConversation(data);
  if (name === "conversation") announceChange(data.id);
  else if (name === "turn") announceChange(data.conversation_id);
  else if (data.turn) answerListeners.get(data.turn)?.(name, data);
  else if (!isLost()) pulse();
};

setInterval(() => (isLost() || (!document.hidden && Date.now() - pulsedAt > PULSE_MS)) && pulse(), TICK_MS);
document.addEventListener("visibilitychange", () => document.hidden || pulse());
addEventListener("offline", pulse);
addEventListener("online", pulse);
addEventListener("pagehide", () => hub.postMessage({ name: "leave" }));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
