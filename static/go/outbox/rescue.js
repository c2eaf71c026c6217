// Reads a damaged outbox as it is, so that a person can recover their messages. Another owner's records are left alone.

/** @import { Item, NewFile, Salvage, Seal } from "../types.js" */
/** @import { Database, Stores } from "./database.js" */
/** @import { Store } from "./store.js" */
/** @typedef {{key: IDBValidKey, value: any}} Stored */
import { newId } from "../../shared/ids.js";
import { result } from "./database.js";
import { UUID, checksum, fromRecord } from "./item.js";

const OWNER = /^[\da-f-]{36}\/[\da-f-]{36}$/;

/**
 * The seals of the outboxes that resets have set aside, oldest first.
 * @type {(database: Database) => Promise<Seal[]>}
 */
export function damagedCopies(database) {
  return database.transact("readonly", async ({ damaged }) => {
    const keys = /** @type {string[][]} */ (await result(damaged.getAllKeys()));
    const seals = await Promise.all(keys.filter((key) => key[1] === "seal").map((key) => result(damaged.get(key))));
    return seals.sort((a, b) => a.at.localeCompare(b.at));
  });
}

/**
 * What the outbox held under this seal, before or after a reset, as JSON with its files as data URLs.
 * @param {Store} store
 * @param {Seal} seal
 */
export async function rescue({ database, owner }, seal) {
  const { turns, files } = await database.transact("readonly", (stores) => contents(stores, owner, seal));
  return { seal, turns, files: await Promise.all(files.map(async ({ key, value }) => ({ key, value: await dataUrl(value) }))) };
}

/**
 * The messages of a damaged copy whose text can still be read, in order, and how many cannot.
 * @type {(store: Store, seal: Seal) => Promise<{messages: Salvage[], unreadable: number, othersOnly: boolean}>}
 */
export async function salvage({ database, owner }, seal) {
  const { turns, files, resent, shared } = await database.transact("readonly", (stores) => contents(stores, owner, seal));
  const messages = turns
    .filter(({ value }) => typeof value?.text === "string")
    .sort((a, b) => a.value.position - b.value.position)
    .map((record) => ({ ...decode(record, files), resent: resent.some(({ key }) => key === record.key) }));
  return { messages, unreadable: turns.length - messages.length, othersOnly: shared && !turns.length };
}

/**
 * Queue a salvaged message under its own ids, so that one which had arrived is not stored twice.
 * @type {(store: Store, seal: Seal, salvaged: Salvage) => Promise<void>}
 */
export async function resend(store, seal, { key, message }) {
  await store.enqueue(message);
  await store.database.transact("readwrite", ({ damaged }) => damaged.put(true, [seal.id, "resent", key]));
}

/** @type {(store: Store, seal: Seal) => Promise<void>} */
export function deleteCopy({ database, owner }, seal) {
  return database.transact("readwrite", async (stores) => {
    const { shared, ...own } = await contents(stores, owner, seal);
    for (const [name, entries] of Object.entries(own)) {
      for (const { key } of entries) stores.damaged.delete([seal.id, name, key]);
    }
    if (!shared) stores.damaged.delete([seal.id, "seal"]);
  });
}

/**
 * This owner's part of what was sealed. `shared`: another owner has a part too.
 * @type {(stores: Stores, owner: string, seal: Seal) => Promise<Record<"turns" | "files" | "resent", Stored[]> & {shared: boolean}>}
 */
async function contents(stores, owner, seal) {
  const current = (await result(stores.state.get("seal")))?.id === seal.id;
  const read = async (/** @type {string} */ name) => {
    const live = current && stores[name];
    const source = live || stores.damaged;
    const range = live ? null : IDBKeyRange.bound([seal.id, name], [seal.id, name, []]);
    const [keys, values] = await Promise.all([result(source.getAllKeys(range)), result(source.getAll(range))]);
    return keys.map((key, index) => ({ key: Array.isArray(key) ? key[2] : key, value: values[index] }));
  };
  const [records, files, resent] = await Promise.all(["turns", "files", "resent"].map(read));
  const foreign = records.filter(({ value }) => OWNER.test(value?.owner) && value.owner !== owner);
  const withheld = JSON.stringify(foreign);
  return {
    turns: records.filter((record) => !foreign.includes(record)),
    files: files.filter(({ key }) => !withheld.includes(String(key))),
    resent,
    shared: foreign.length > 0,
  };
}

/** @type {(record: Stored, stored: Stored[]) => Omit<Salvage, "resent">} */
function decode({ key, value }, stored) {
  /** @type {Item["attachments"]} */
  const attachments = Array.isArray(value.attachments) ? value.attachments.filter(Boolean) : [];
  /** @type {NewFile[]} */
  const files = [];
  const lost = [];
  for (const { id, name, content_type, voice_note, checksum: expected } of attachments) {
    const bytes = stored.find((file) => file.key === id)?.value;
    const whole = bytes instanceof ArrayBuffer && checksum(new Uint8Array(bytes)) === expected;
    if (whole) files.push({ id, name: String(name), content_type: String(content_type), voice_note: voice_note === true, bytes });
    else lost.push(String(name));
  }
  const [request_id, conversation_id] = [key, value.conversation_id].map((id) => (UUID.test(id) ? id : newId()));
  const search_web = value.search_web === true;
  const message = { request_id, conversation_id, text: value.text, files, search_web, starts: value.starts, may_have_gone: true };
  return { key, message, lost, intact: Boolean(fromRecord(value)) };
}

/** @param {BlobPart} bytes */
function dataUrl(bytes) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes]));
  });
}
