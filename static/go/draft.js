/** @import { NewFile } from "./types.js" */
import { newId } from "../shared/ids.js";
import { kept } from "./session.js";

/** What is being written. Each version has its own request id, so sending one twice makes one turn. */
export class Draft {
  id = newId();
  text = "";
  /** @type {NewFile[]} */
  files = [];

  /** @param {string} name A conversation's id, or "new". */
  constructor(name) {
    this.name = name;
  }

  /** @param {string[]} sent The request ids in the outbox. */
  async restore(sent) {
    const [saved, files = []] = await Promise.all([kept.draft(this.name), kept.draft(`${this.name}/files`)]);
    if (saved && !sent.includes(saved.id)) Object.assign(this, saved, { files });
    else if (saved || files.length) this.change({ text: "", files: [] });
  }

  get isEmpty() {
    return !this.text.trim() && !this.files.length;
  }

  /** @param {{text?: string, files?: NewFile[]}} changes */
  change(changes) {
    const { id, text, files } = Object.assign(this, changes, { id: newId() });
    // It is still on the screen if this fails, and Send will say that storage is in trouble.
    if (changes.files) kept.saveDraft(`${this.name}/files`, files.length ? files : null).catch(console.warn);
    kept.saveDraft(this.name, this.isEmpty ? null : { id, text }).catch(console.warn);
  }

  /** @param {string} name */
  rename(name) {
    const { text, files } = this;
    this.change({ text: "", files: [] });
    this.name = name;
    this.change({ text, files });
  }
}
