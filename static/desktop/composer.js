import { sendOnEnter } from "../shared/enter.js";
import { find } from "./dom.js";
import { Draft } from "./draft.js";
import { askJson, failure, Lost, Refused, report, showBreak, showRefusal } from "./engine.js";
import { Tray } from "./tray.js";

/**
 * @import {Conversation} from "./conversation.js"
 * @import {Submission} from "./draft.js"
 */

const MOST_BYTES = 1024 * 1024;

/** The dots start at Send, but the text leaves the box only once the engine has stored it. */
export class Composer {
  #box = /** @type {HTMLTextAreaElement} */ (find("#text"));
  #draft = Draft.of("");
  #tray = new Tray(() => this.#draft);
  /** @type {Map<Draft, {again: boolean}>} Drafts on their way, and whether Send was pressed meanwhile. */
  #sending = new Map();
  #conversation;
  #onStarted;

  /**
   * @param {Conversation} conversation
   * @param {(conversationId: string) => void} onStarted Called when the open conversation first gets its id.
   */
  constructor(conversation, onStarted) {
    this.#conversation = conversation;
    this.#onStarted = onStarted;
    const typedWhileLoading = this.#box.value;
    if (typedWhileLoading) Draft.of(conversation.id).text += typedWhileLoading;
    this.open(conversation);
    this.#box.addEventListener("input", () => {
      this.#draft.text = this.#box.value;
      if (this.#draft.empty && !this.#sending.has(this.#draft)) this.#draft.submission = null;
      this.#draft.save();
      this.#draw();
    });
    sendOnEnter(this.#box, () => this.#send());
    find("#composer").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#box.focus();
      this.#send();
    });
  }

  /** @param {Conversation} conversation */
  open(conversation) {
    this.#conversation = conversation;
    this.#draft = Draft.of(conversation.id);
    this.#draw();
    this.#tray.draw();
    this.#box.focus();
    this.askAfterLastSend();
  }

  /** A Send whose reply was lost may have arrived all the same. */
  async askAfterLastSend() {
    const draft = this.#draft;
    const { submission } = draft;
    if (!submission || this.#sending.has(draft)) return;
    try {
      const turn = await askJson("GET", `/api/turns/${submission.requestId}`);
      if (turn.request_id === submission.requestId && !this.#sending.has(draft)) this.#stored(draft, submission);
    } catch (error) {
      if (!(error instanceof Refused)) report(error);
    }
  }

  async #send() {
    const draft = this.#draft;
    const underWay = this.#sending.get(draft);
    if (underWay) underWay.again = true;
    if (underWay || draft.empty) return;
    if (new Blob([draft.text]).size > MOST_BYTES) return showRefusal(gettext("A message can hold 1 MB of text at most."));

    const conversation = this.#conversation;
    const submission = draft.submit();
    const sending = { again: false };
    this.#sending.set(draft, sending);
    showRefusal("");
    this.#draw();
    conversation.addPending(submission.requestId, submission.text);
    try {
      await this.#tray.uploadAll(draft);
      if (!draft.holdsFilesOf(submission)) {
        throw new Refused({ code: "changed", message: gettext("A file was removed, so nothing was sent.") });
      }
      await deliver(submission, conversation).catch(async (error) => {
        if (error.code !== "attachment_missing") throw error;
        await this.#tray.uploadAgain(draft);
        await deliver(submission, conversation);
      });
      showBreak(null);
      this.#stored(draft, submission);
    } catch (error) {
      sending.again = false;
      this.#failed(draft, submission, conversation, error);
    } finally {
      this.#sending.delete(draft);
      this.#draw();
    }
    if (sending.again && this.#conversation === conversation) this.#send();
  }

  /**
   * @param {Draft} draft
   * @param {Submission} submission
   */
  #stored(draft, submission) {
    if (draft.submission !== submission) return;
    draft.release(submission);
    if (draft !== this.#draft) return;
    if (!this.#conversation.id) {
      this.#draft = Draft.of(submission.conversationId);
      draft.moveTo(this.#draft);
      this.#onStarted(submission.conversationId);
    }
    this.#conversation.transcript.find(submission.requestId)?.acknowledge();
    this.#conversation.sync();
    this.#draw();
    this.#tray.draw();
  }

  /**
   * @param {Draft} draft
   * @param {Submission} submission
   * @param {Conversation} conversation
   * @param {unknown} error
   */
  #failed(draft, submission, conversation, error) {
    const { transcript } = conversation;
    transcript.withdrawPending(submission.requestId);
    // What is left is the stored twin, which came by the account's stream.
    if (transcript.find(submission.requestId)) return this.#stored(draft, submission);
    if (!(error instanceof Lost)) draft.submission = null;
    draft.save();
    report(error);
  }

  #draw() {
    const box = this.#box;
    const { text, submission } = this.#draft;
    // Cutting from the front leaves the caret, and a syllable being composed, where they are.
    if (box.value.endsWith(text)) {
      if (box.value !== text) box.setRangeText("", 0, box.value.length - text.length, "preserve");
    } else {
      box.value = text;
    }
    find("#not-sent").hidden = !submission || this.#sending.has(this.#draft);
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }
}

/**
 * Every step can be repeated safely. Only the engine's word on this very turn counts as stored.
 * @param {Submission} submission
 * @param {Conversation} conversation
 */
async function deliver({ requestId, conversationId, text, fileIds }, { id, model }) {
  const url = `/api/conversations/${conversationId}`;
  if (!id) await askJson("POST", "/api/conversations", { id: conversationId });
  if (!id && model) await askJson("PATCH", url, { model });
  const turn = await askJson("POST", `${url}/turns`, { request_id: requestId, text, attachments: fileIds });
  if (turn.request_id !== requestId) throw failure(0, "");
}
