import { newId } from "../shared/ids.js";

/**
 * @typedef {{id: string, name: string, size: number, uploaded?: boolean}} DraftFile
 * @typedef {{requestId: string, conversationId: string, text: string, fileIds: string[]}} Submission
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** What is in the composer for one conversation of one account, kept across reloads. */
export class Draft {
  text = "";
  /** @type {DraftFile[]} */
  files = [];
  /** @type {Submission | null} The last Send, for as long as nobody knows whether it arrived. */
  submission = null;
  #conversationId;
  #key;

  /** @param {string} conversationId Empty for a new conversation. */
  static of(conversationId) {
    const draft = drafts.get(conversationId) ?? new Draft(conversationId);
    drafts.set(conversationId, draft);
    return draft;
  }

  /** @param {string} conversationId */
  constructor(conversationId) {
    this.#conversationId = conversationId;
    this.#key = `pippa-draft:${document.body.dataset.account}:${conversationId || "new"}`;
    try {
      Object.assign(this, JSON.parse(localStorage.getItem(this.#key) ?? "{}"));
    } catch {
      // Storage is blocked or its entry is damaged. The composer works without it.
    }
  }

  get empty() {
    return !this.text.trim() && !this.files.length;
  }

  /** The same words and files keep their request id, which is what makes a repeated Send harmless. */
  submit() {
    const fileIds = this.files.map((file) => file.id);
    const last = this.submission;
    const repeated = last && last.text === this.text && last.fileIds.join() === fileIds.join();
    const conversationId = this.#conversationId || last?.conversationId || newId();
    const submission = repeated ? last : { requestId: newId(), conversationId, text: this.text, fileIds };
    this.submission = submission;
    this.save();
    return submission;
  }

  /** @param {Submission} submission */
  holdsFilesOf({ fileIds }) {
    return fileIds.every((id) => this.files.some((file) => file.id === id));
  }

  /**
   * Let go of what the engine has stored, and keep whatever was added since.
   * @param {Submission} stored
   */
  release(stored) {
    if (this.text.startsWith(stored.text)) this.text = this.text.slice(stored.text.length);
    this.files = this.files.filter((file) => !stored.fileIds.includes(file.id));
    this.submission = null;
    this.save();
  }

  /** @param {Draft} heir */
  moveTo(heir) {
    Object.assign(heir, { text: this.text, files: this.files }).save();
    this.discard();
  }

  discard() {
    Object.assign(this, { text: "", files: [], submission: null }).save();
  }

  save() {
    const { text, submission } = this;
    const files = this.files.filter((file) => file.uploaded);
    try {
      if (text || files.length) localStorage.setItem(this.#key, JSON.stringify({ text, files, submission }));
      else localStorage.removeItem(this.#key);
    } catch {
      // Storage is blocked or full. The draft lasts as long as this page does.
    }
  }
}
