// Stores drafts by conversation and tab.

import { Records } from "./storage.js";
import { isClosed, thisTab } from "./tab.js";
import { release } from "./uploads.js";

/**
 * @import {AttachedFile} from "./uploads.js"
 * @typedef {{requestId: string, conversationId: string, text: string, fileIds: string[]}} Submission
 */

const NEW = "new";

/** Named `conversation:tab`. One with no tab was stored by the first release, and counts as a closed tab's. */
const records = new Records("draft");
/** @type {Map<string, Draft>} */
const drafts = new Map();

/** What is in this tab's composer for one conversation, kept across reloads. */
export class Draft {
  text = "";
  /** @type {AttachedFile[]} */
  files = [];
  searchWeb = false;
  /** @type {Submission | null} Only in the first release's drafts: a Send of this text that got no reply. */
  submission = null;
  /** Called when text or files are put in from outside the composer. */
  onChange = () => {};
  #conversation;

  /**
   * This tab's draft or, if it has none, one that a closed tab left.
   * @param {string} conversationId Empty for a new conversation.
   */
  static of(conversationId) {
    const draft = drafts.get(conversationId) ?? new Draft(conversationId);
    drafts.set(conversationId, draft);
    if (!draft.text && !draft.files.length) draft.#load();
    return draft;
  }

  /** The ids of the stored conversations for which `of` would find a draft. */
  static get conversationIds() {
    return [...new Set(available().map(({ conversation }) => conversation))].filter((id) => id !== NEW);
  }

  /** @param {string} conversationId */
  constructor(conversationId) {
    this.#conversation = conversationId || NEW;
  }

  get empty() {
    return !this.text.trim() && !this.files.length;
  }

  /** @param {{text: string, files: AttachedFile[], searchWeb?: boolean}} earlier What was written before this draft. */
  prepend({ text, files, searchWeb = false }) {
    this.text = [text, this.text].filter(Boolean).join("\n\n");
    this.files = [...files, ...this.files];
    this.searchWeb ||= searchWeb;
    this.save();
    this.onChange();
  }

  /**
   * Make a new conversation's draft follow it, now that it has an id.
   * @param {string} conversationId
   */
  assignTo(conversationId) {
    records.remove(this.#name);
    drafts.delete("");
    drafts.set(conversationId, this);
    this.#conversation = conversationId;
    this.save();
  }

  /** @param {Draft} other */
  moveTo(other) {
    other.prepend(this);
    this.clear();
  }

  /**
   * Take out what the engine turns out to have, and keep whatever was added since.
   * @param {Submission} arrived
   */
  subtract({ text, fileIds }) {
    if (this.text.startsWith(text)) this.text = this.text.slice(text.length);
    this.files = this.files.filter((file) => !fileIds.includes(file.id));
    this.submission = null;
    this.save();
    this.onChange();
  }

  /** Empty the draft, once its text and files are kept elsewhere. */
  clear() {
    Object.assign(this, { text: "", files: [], searchWeb: false, submission: null }).save();
  }

  discard() {
    this.files.forEach(release);
    this.clear();
  }

  save() {
    const { text, files, searchWeb, submission } = this;
    if (text || files.length) records.write(this.#name, { text, files, searchWeb, submission });
    else records.remove(this.#name);
  }

  get #name() {
    return `${this.#conversation}:${thisTab}`;
  }

  #load() {
    const candidates = available().filter(({ conversation }) => conversation === this.#conversation);
    const found = candidates.find(({ tab }) => tab === thisTab) ?? candidates[0];
    if (!found) return;
    const { text = "", files = [], searchWeb = false, submission = null } = records.read(found.name) ?? {};
    const content = { text, files, searchWeb, submission };
    Object.assign(this, content);
    if (found.tab !== thisTab && records.write(this.#name, content)) records.remove(found.name);
  }
}

/** The stored drafts that no other open tab holds. */
function available() {
  return records.names
    .map((name) => {
      const [conversation, tab = ""] = name.split(":");
      return { name, conversation, tab };
    })
    .filter(({ tab }) => tab === thisTab || isClosed(tab));
}
