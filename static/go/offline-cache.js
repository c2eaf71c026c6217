// The phone's storage outside the outbox: the pairing, drafts, and a bounded copy of the log to show offline.

/** @import { Pairing, Step, Turn } from "./types.js" */
import { Database, result } from "./outbox/database.js";

export const CACHED_TURNS = 20;
export const CACHED_CONVERSATIONS = 30;

export const database = new Database("pippa-go", ["device", "drafts", "copies"]);

/** @type {(store: string, key: IDBValidKey) => Promise<any>} */
const get = (store, key) => database.transact("readonly", (stores) => result(stores[store].get(key)));

/** @type {(store: string, key: IDBValidKey, value: unknown) => Promise<unknown>} */
const set = (store, key, value) =>
  database.transact("readwrite", (stores) => (value ? stores[store].put(value, key) : stores[store].delete(key)));

/** @returns {Promise<Pairing | undefined>} */
export const loadPairing = () => get("device", "pairing");
export const savePairing = (/** @type {Pairing | null} */ pairing) => set("device", "pairing", pairing);

/** One owner's drafts and copies. The engine has all that is copied, so losing a copy is never an error. */
export class OfflineCache {
  /** @param {string} owner */
  constructor(owner) {
    this.owner = owner;
  }

  /** @param {string} name */
  draft(name) {
    return get("drafts", [this.owner, name]).catch(() => undefined);
  }

  saveDraft(/** @type {string} */ name, /** @type {unknown} */ draft) {
    return set("drafts", [this.owner, name], draft);
  }

  /** The conversations that have a draft, with "new" among them if it has one. */
  async draftNames() {
    return (await this.draftKeys()).filter((name) => !name.includes("/"));
  }

  async draftKeys() {
    const keys = await database.transact("readonly", ({ drafts }) => result(drafts.getAllKeys(this.#own))).catch(() => []);
    return /** @type {string[][]} */ (keys).map(([, name]) => name);
  }

  async forgetDrafts() {
    await database.transact("readwrite", ({ drafts }) => drafts.delete(this.#own));
  }

  get #own() {
    return IDBKeyRange.bound([this.owner], [this.owner, []]);
  }

  /** @param {string} name A conversation's id for its turns, "headings" or "place". */
  copy(name) {
    return get("copies", [this.owner, name]).catch(() => undefined);
  }

  async saveCopy(/** @type {string} */ name, /** @type {unknown} */ value) {
    await set("copies", [this.owner, name], value).catch(console.warn);
  }

  /** Change a conversation's cached turns, and drop those of the conversation longest unused. */
  async changeTurns(/** @type {string} */ id, /** @type {(turns: Turn[]) => Turn[]} */ change) {
    await database
      .transact("readwrite", async ({ copies }) => {
        const key = (/** @type {string} */ name) => [this.owner, name];
        const turns = change((await result(copies.get(key(id)))) ?? []).slice(-CACHED_TURNS);
        copies.put(turns.map(toStore), key(id));
        const used = [...new Set([id, ...((await result(copies.get(key("used")))) ?? [])])];
        for (const unused of used.splice(CACHED_CONVERSATIONS)) copies.delete(key(unused));
        copies.put(used, key("used"));
      })
      .catch(console.warn);
  }

  /** @param {Turn} turn */
  async saveTurn(turn) {
    await this.changeTurns(turn.conversation_id, (turns) => merge(turns, [turn]));
    // The app may have been stopped between Send and clearing the draft.
    for (const name of ["new", turn.conversation_id]) {
      if ((await this.draft(name))?.id === turn.request_id) await this.saveDraft(name, null).catch(console.warn);
    }
  }

  /** Drop every turn and title. The last open conversation's id stays, since unsent messages may be there. */
  async forgetTurns() {
    await database
      .transact("readwrite", async ({ copies }) => {
        const keys = /** @type {string[][]} */ (await result(copies.getAllKeys()));
        for (const key of keys) if (key[1] !== "place") copies.delete(key);
      })
      .catch(console.warn);
  }

  async forgetCopies() {
    await database.transact("readwrite", ({ copies }) => copies.clear());
  }
}

// A fact can be forgotten, or a reminder ended, while the phone is away. Her own tools' steps quote both.
const toStore = (/** @type {Turn} */ { facts, reminders, steps, ...turn }) => ({ ...turn, steps: steps?.map(stepToStore) });
const stepToStore = (/** @type {Step} */ { id, tool, status, line, explanation, ...rest }) =>
  ({ id, tool, status, line, explanation, ...(rest.outside && rest) });

/** What other apps have shared. It has no owner until it is in a draft. */
export const shares = new OfflineCache("");

/** @param {{status: string}} turn */
export const isUnfinished = ({ status }) => status === "pending" || status === "answering";

/** Merge turns by seq. Responses can arrive out of order, so the version further along wins. */
export function merge(/** @type {Turn[]} */ turns, /** @type {Turn[]} */ arrivals) {
  const progress = (/** @type {Turn} */ turn) =>
    turn.status === "erased" ? Infinity : turn.attempt * 2 + Number(!isUnfinished(turn));
  const bySeq = new Map(turns.map((turn) => [turn.seq, turn]));
  for (const turn of arrivals) {
    const known = bySeq.get(turn.seq);
    if (known?.request_id !== turn.request_id || progress(turn) >= progress(known)) bySeq.set(turn.seq, turn);
  }
  return [...bySeq.values()].sort((a, b) => a.seq - b.seq);
}
