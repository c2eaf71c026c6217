// Builds and checks outbox items.

/** @import { Device, Item, Message, NewFile, Problem, Remedy, StoredFile } from "../types.js" */
import { newId } from "../../shared/ids.js";
import { StoreError } from "./database.js";

const MEGABYTE = 1024 * 1024;
export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
export const LIMITS = { textBytes: MEGABYTE, files: 10, fileBytes: 50 * MEGABYTE };

/** @param {Device} device */
export const ownerOf = (device) => `${device.engine_id}/${device.account_id}`;

/** @type {(message: Message, owner: string) => Item} */
export function newItem({ request_id, conversation_id, text, files, search_web = false, starts, may_have_gone = false }, owner) {
  // The engine makes the same replacements, and its acknowledgement has to match.
  text = text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");
  const heavy = files.some((file) => file.bytes.byteLength > LIMITS.fileBytes);
  if (heavy || files.length > LIMITS.files || encode(text).length > LIMITS.textBytes) {
    throw new StoreError("too_large");
  }
  return {
    request_id,
    conversation_id,
    owner,
    position: 0,
    text,
    attachments: files.map(describe),
    search_web,
    ...(starts && { starts }),
    written_at: new Date().toISOString(),
    state: "queued",
    may_have_gone,
    tries: 0,
    turned_away: 0,
    due_at: 0,
    problem: null,
  };
}

/** The refused message that holds `item` back, if any. */
export function waitsFor(/** @type {Item} */ item, /** @type {Item[]} */ items) {
  const first = items.find((other) => other.conversation_id === item.conversation_id);
  return first !== item && first?.state === "failedNeedsAttention" ? first : undefined;
}

/**
 * List the remedies for this refusal.
 * @type {(problem: Problem) => Remedy[]}
 */
export function remediesFor({ code }) {
  if (code === "conversation_deleted") return ["send_as_new", "discard"];
  return code.endsWith("_conflict") ? ["edit", "send_as_new", "discard"] : ["retry", "edit", "discard"];
}

/** @param {Item} item */
export const toRecord = (item) => ({ ...item, checksum: checksum(encode(JSON.stringify(item))) });

/** @returns {Item | null} */
export function fromRecord(/** @type {any} */ record) {
  const { checksum: stored, ...item } = record ?? {};
  return stored === toRecord(item).checksum ? item : null;
}

/** FNV-1a. `crypto.subtle` is missing on plain http, and a transaction would not wait for it. */
export function checksum(/** @type {Uint8Array} */ bytes) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < bytes.length; index++) hash = Math.imul(hash ^ bytes[index], 0x01000193);
  return hash >>> 0;
}

/** @type {(file: NewFile) => StoredFile} */
function describe({ id = newId(), name, content_type, voice_note, bytes }) {
  return { id, name, content_type, ...(voice_note && { voice_note }), size: bytes.byteLength, checksum: checksum(new Uint8Array(bytes)) };
}

/** @param {string} text */
const encode = (text) => new TextEncoder().encode(text);
