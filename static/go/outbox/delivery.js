// Sends one outbox item to the engine.

/** @import { Item, Turn } from "../types.js" */
/** @import { Engine } from "./engine.js" */
/** @import { Store } from "./store.js" */
import { Failure, failedWith } from "./engine.js";

/**
 * Look it up if it may have been sent; then create, upload and submit. Resolves only on an acknowledgement.
 * @param {Item} item
 * @param {{engine: Engine, store: Store, created: Set<string>}} pass
 * @returns {Promise<Turn | null>} Null if it arrived and has been erased since.
 */
export async function deliver(item, pass) {
  try {
    return (item.may_have_gone && (await ask(item, pass.engine))) || (await send(item, pass));
  } catch (error) {
    if (failedWith(error, "turn_deleted")) return null;
    throw error;
  }
}

/** @type {(item: Item, engine: Engine) => Promise<Turn | null>} */
async function ask(item, engine) {
  try {
    const turn = await engine.call("GET", `turns/${item.request_id}`);
    if (turn.request_id !== item.request_id) throw new Failure();
    // Another message has this id. The submit will get the engine's refusal.
    return acknowledges(turn, item) ? turn : null;
  } catch (error) {
    if (failedWith(error, "turn_not_found")) return null;
    throw error;
  }
}

/** @type {typeof deliver} */
async function send(item, { engine, store, created }) {
  const id = item.conversation_id;
  if (!created.has(id)) {
    if ((await engine.call("POST", "conversations", { ...item.starts, id })).id !== id) throw new Failure();
    created.add(id);
  }
  for (const file of item.attachments) {
    const bytes = await store.bytes(file);
    const path = `attachments/${file.id}?${new URLSearchParams({ name: file.name })}${file.voice_note ? "&voice_note=true" : ""}`;
    if (!bytes || (await engine.call("PUT", path, bytes)).id !== file.id) throw new Failure();
  }
  const turn = await engine.call("POST", `conversations/${id}/turns`, {
    request_id: item.request_id,
    text: item.text,
    attachments: item.attachments.map((file) => file.id),
    search_web: item.search_web,
    written_at: item.written_at,
    time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  if (!acknowledges(turn, item)) throw new Failure();
  return turn;
}

/** @type {(turn: Turn, item: Item) => boolean} */
function acknowledges(turn, item) {
  const content = (/** @type {Turn | Item} */ { request_id, conversation_id, text, attachments }) =>
    JSON.stringify([request_id, conversation_id, text, attachments?.map((file) => file.id)]);
  return content(turn) === content(item);
}
