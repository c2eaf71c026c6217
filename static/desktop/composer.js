// The message box: typing, sending, stopping, and switching between drafts.

import { sendOnEnter } from "../shared/enter.js";
import { newId } from "../shared/ids.js";
import { endComposition, pauseInComposition } from "./composition.js";
import { findReceipt } from "./delivery.js";
import { find, onClick } from "./dom.js";
import { Draft } from "./draft.js";
import { askJson, isConversationGone, report, showRefusal } from "./engine.js";
import { Tray } from "./tray.js";
import { acknowledge, edit, enqueue, isBusy, listen, send, unsentIn } from "./unsent.js";

/**
 * @import {Conversation} from "./conversation.js"
 * @import {Message, Receipt} from "./delivery.js"
 */

const MOST_BYTES = 1024 * 1024;

/** The box and its tray. Send turns the draft into a message, which the transcript shows until it is stored. */
export class Composer {
  #box = /** @type {HTMLTextAreaElement} */ (find("#text"));
  #searchSwitch = find("#search-web");
  #tray = new Tray(() => this.#draft);
  /** The id that a new conversation's messages are on their way to. */
  #startingId = "";
  /** @type {{id: string, starts: Record<string, string>} | null} A conversation that is still loading. */
  #next = null;
  #conversation;
  #draft;
  #onStarted;

  /**
   * @param {Conversation} conversation
   * @param {(conversationId: string) => void} onStarted Called when the open conversation first gets its id.
   */
  constructor(conversation, onStarted) {
    this.#conversation = conversation;
    this.#onStarted = onStarted;
    this.#draft = Draft.of(conversation.id);
    this.#box.addEventListener("input", () => {
      this.#draft.text = this.#box.value;
      this.#draft.save();
      this.#fitBox();
    });
    sendOnEnter(this.#box, () => this.#send());
    find("#composer").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#send();
      this.#box.focus();
    });
    onClick("#search-web", () => {
      this.#draft.searchWeb = !this.#draft.searchWeb;
      this.#draft.save();
      this.#draw();
    });
    onClick("[data-unsent=retry]", () => send(this.#conversationId));
    onClick("[data-unsent=edit]", (button) => this.#edit(button));
    onClick("#gone button", () => {
      this.#draft.moveTo(Draft.of(""));
      find("#new-conversation").click();
    });
    listen({
      changed: () => this.refresh(),
      arrived: (message, receipt) => this.#arrived(message, receipt),
      orphaned: (message) => this.#orphaned(message),
    });
    // The person may have begun before this script had loaded.
    this.#draft.text += this.#box.value;
    this.#draft.save();
    this.open(conversation);
  }

  /** @param {Conversation} conversation */
  open(conversation) {
    // A new conversation's first message may have been sent, and even stored, while its page was loading.
    if (this.#next && this.#startingId && !conversation.id) {
      if (this.#next.id) this.#onStarted(this.#next.id);
      else this.#putStartingIdInAddress();
    }
    this.#conversation = conversation;
    this.#next = null;
    this.#startingId = new URLSearchParams(location.search).get("starting") ?? "";
    this.#use(Draft.of(conversation.id));
    this.#tray.resume();
    this.#box.focus();
    this.refresh();
    this.#askAfterSubmission().catch(report);
    if (!conversation.id) this.#offerOrphanedDraft().catch(report);
  }

  /**
   * Switch to a conversation as soon as it is chosen: what is typed while it loads is meant for it.
   * @param {URL} address
   */
  expect({ pathname, searchParams }) {
    this.#next = { id: pathname.split("/c/")[1] ?? "", starts: Object.fromEntries(searchParams) };
    this.#startingId = "";
    this.#use(Draft.of(this.#next.id));
  }

  /** Switch back, if the expected conversation did not load. */
  stopExpecting() {
    if (!this.#next) return;
    this.#next = null;
    this.open(this.#conversation);
  }

  /** The conversation that the draft is for. A new one has no id, but may have a model. */
  get destination() {
    return this.#next ?? this.#conversation;
  }

  /** @param {{text: string, files: import("./uploads.js").AttachedFile[]}} more */
  add({ text, files }) {
    endComposition(this.#box);
    const draft = this.#draft;
    draft.text += text && /\S$/.test(draft.text) ? ` ${text}` : text;
    draft.files.push(...files);
    draft.save();
    this.#tray.resume();
    this.#draw();
  }

  /** Redraw the unsent messages and the notice of a deleted conversation. */
  refresh() {
    const { transcript, gone } = this.#conversation;
    if (this.#next) return;
    const justGone = gone && find("#gone").hidden;
    find("#gone").hidden = !gone;
    find("#send").toggleAttribute("disabled", gone);
    // The refusal makes each of them a draft again.
    if (justGone) send(this.#conversationId);
    if (gone) return;
    for (const message of this.#unsent) {
      // The account's stream can bring the stored turn before its reply does, or when the reply is lost.
      const turn = transcript.find(message.requestId);
      if (turn?.stored) acknowledge(message, { seq: turn.seq });
    }
    transcript.showUnsent(this.#unsent, isBusy(this.#conversationId));
    find("#unsent a").hidden = this.#unsent.some((message) => message.failed);
  }

  get #conversationId() {
    return (this.#next ?? this.#conversation).id || this.#startingId;
  }

  get #unsent() {
    return unsentIn(this.#conversationId);
  }

  /** @param {Draft} draft */
  #use(draft) {
    if (draft !== this.#draft) endComposition(this.#box);
    this.#draft = draft;
    draft.onChange = () => draft === this.#draft && this.#draw();
    this.#draw();
  }

  #send() {
    endComposition(this.#box);
    const draft = this.#draft;
    const { id, starts } = this.destination;
    const { text, files, searchWeb, submission } = draft;
    if (draft.empty || (this.#conversation.gone && !this.#next)) return;
    if (new Blob([text]).size > MOST_BYTES) return showRefusal(gettext("A message can hold 1 MB of text at most."));

    const unchanged = submission?.text === text && String(submission.fileIds) === String(files.map((file) => file.id));
    const repeated = unchanged ? submission : null;
    if (!id && !this.#unsent.length) this.#startingId = repeated?.conversationId ?? newId();
    enqueue({
      requestId: repeated?.requestId ?? newId(),
      conversationId: this.#conversationId,
      starts: id ? null : starts,
      text,
      files,
      searchWeb,
    });
    draft.clear();
    this.#draw();
    showRefusal("");
    if (this.#next) return;
    if (!id) this.#putStartingIdInAddress();
    this.#conversation.showSent();
  }

  /** So that a reload shows the messages that wait for the new conversation. */
  #putStartingIdInAddress() {
    const address = new URL(location.href);
    address.searchParams.set("starting", this.#startingId);
    history.replaceState(history.state, "", address);
  }

  /** @param {HTMLElement} button */
  #edit(button) {
    const message = this.#unsent.find(({ requestId }) => button.closest(`#turn-${requestId}`));
    if (message) edit(message).catch(report);
    this.#box.focus();
  }

  /**
   * @param {Message} message
   * @param {Receipt} receipt
   */
  #arrived({ conversationId, requestId }, { seq }) {
    if (conversationId !== this.#conversationId) return;
    const conversation = this.#conversation;
    if (!(this.#next ?? conversation).id) this.#draft.assignTo(conversationId);
    if (this.#next) return void (this.#next.id = conversationId);
    if (!conversation.id) this.#onStarted(conversationId);
    if (seq && seq >= conversation.transcript.first) conversation.transcript.find(requestId)?.acknowledge();
    conversation.sync();
  }

  /** @param {Message} message */
  #orphaned({ conversationId }) {
    if (conversationId === this.#conversation.id) return;
    showRefusal(gettext("A message was not sent, because its conversation has been deleted. Start a new conversation to get it back."));
  }

  async #askAfterSubmission() {
    const draft = this.#draft;
    const { submission } = draft;
    if (!submission || !(await findReceipt(submission.requestId))) return;
    await pauseInComposition();
    if (draft.submission === submission) draft.subtract(submission);
  }

  /** A draft whose conversation was deleted elsewhere could otherwise never be opened again. */
  async #offerOrphanedDraft() {
    const draft = this.#draft;
    for (const id of Draft.conversationIds) {
      const gone = await askJson("GET", `/api/conversations/${id}`).then(() => false, isConversationGone);
      if (draft !== this.#draft || !draft.empty) return;
      if (!gone) continue;
      Draft.of(id).moveTo(draft);
      return showRefusal(gettext("This draft is from a conversation that has been deleted."));
    }
  }

  #draw() {
    if (this.#box.value !== this.#draft.text) this.#box.value = this.#draft.text;
    this.#fitBox();
    this.#tray.draw();
    const { searchWeb } = this.#draft;
    this.#searchSwitch.ariaChecked = String(searchWeb);
    // A draft from when the web was on keeps its switch, so that it can be turned off.
    this.#searchSwitch.hidden = !searchWeb && !("offered" in this.#searchSwitch.dataset);
  }

  #fitBox() {
    const { style } = this.#box;
    style.height = "auto";
    style.height = `${this.#box.scrollHeight}px`;
  }
}
