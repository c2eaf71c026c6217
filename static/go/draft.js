// Saves, restores and sends drafts.

/** @import { Message, NewFile } from "./types.js" */
/** @typedef {Omit<Message, "conversation_id">} Written */
import { newId } from "../shared/ids.js";
import { failedWith } from "./outbox/engine.js";
import { engine, offlineCache, state } from "./session.js";

/** What is being written. Each version has its own request id, so sending one twice makes one turn. */
export class Draft {
  id = newId();
  text = "";
  /** @type {NewFile[]} */
  files = [];
  search_web = false;
  /** @type {Written[]} Sent, and not yet in the outbox. Until they are, the stored draft stays as it was. */
  #unstored = [];
  #storing = Promise.resolve();

  /** @param {string} name A conversation's id, or "new". */
  constructor(name) {
    this.name = name;
  }

  /** @param {string[]} sent The request ids in the outbox. */
  async restore(sent = []) {
    const [saved, files = []] = await Promise.all([offlineCache.draft(this.name), offlineCache.draft(`${this.name}/files`)]);
    if (saved && !sent.includes(saved.id)) Object.assign(this, saved, { files });
    else if (saved || files.length) this.clear();
    return this;
  }

  get isEmpty() {
    return !this.text.trim() && !this.files.length;
  }

  get isStoring() {
    return this.#unstored.length > 0;
  }

  /** Resolves to whether it was saved. If not it is still on the screen, and Send will say what is wrong. */
  change(/** @type {{text?: string, files?: NewFile[], search_web?: boolean}} */ changes) {
    Object.assign(this, changes, { id: newId() });
    return this.#save(Boolean(changes.files));
  }

  clear() {
    return this.change({ text: "", files: [], search_web: false });
  }

  /**
   * Take the message out at once, and store it after those before it. If that fails, all unstored ones come back.
   * @param {(message: Written) => Promise<void>} store
   */
  send(store) {
    const message = { request_id: this.id, text: this.text, files: this.files, search_web: this.search_web };
    this.#unstored.push(message);
    this.clear();
    return (this.#storing = this.#storing.catch(() => {}).then(async () => {
      if (!this.#unstored.includes(message)) return;
      try {
        await store(message);
        this.#unstored.shift();
      } catch (error) {
        const parts = this.#unstored.splice(0);
        if (parts.length === 1 && this.isEmpty) this.id = message.request_id;
        Object.assign(this, joined([...parts, this]));
        throw error;
      } finally {
        this.#save(true);
      }
    }));
  }

  /** @param {string} name */
  rename(name) {
    new Draft(this.name).clear();
    this.name = name;
    this.#save(true);
  }

  /** @param {boolean} withFiles */
  async #save(withFiles) {
    if (this.isStoring) return false;
    const { name, id, text, files, search_web } = this;
    return Promise.all([
      withFiles && offlineCache.saveDraft(`${name}/files`, files.length ? files : null),
      offlineCache.saveDraft(name, this.isEmpty ? null : { id, text, search_web }),
    ]).then(Boolean, () => false);
  }
}

/** @param {{text: string, files: NewFile[], search_web?: boolean}[]} parts */
export const joined = (parts) => ({
  text: parts.flatMap(({ text }) => text || []).join("\n"),
  files: parts.flatMap(({ files }) => files),
  search_web: parts.some(({ search_web }) => search_web),
});

/** The name of a draft whose conversation was deleted, or lost with a restore. */
export async function findStrandedDraft() {
  const unsent = state.outbox.items.map((item) => item.conversation_id);
  for (const name of await offlineCache.draftNames()) {
    if (name === "new") continue;
    const error = await engine.call("GET", `conversations/${name}`).catch((failure) => failure);
    if (failedWith(error, "conversation_deleted")) return name;
    const notYetCreated = unsent.includes(name) || location.hash.includes(name);
    if (failedWith(error, "conversation_not_found") && !notYetCreated) return name;
  }
}
