// Draws a message's voice notes: each one's player and transcript.

/** @import { Conversation } from "../conversation.js" */
/** @import { Attachment, Entry } from "../types.js" */
import { readsAnswers } from "../../shared/voice/read-aloud.js";
import { on, state } from "../session.js";
import { make, setText } from "../views/dom.js";
import { tile } from "../views/files.js";
import { inOutbox } from "../views/pictures.js";
import { onTap } from "../views/toast.js";
import { bytesOf } from "./attachment.js";
import { playerFor } from "./player.js";
import { readAloud } from "./voice.js";

/** The player needs the device's token, and so the whole file. A longer note is fetched only on a tap. */
const FETCHED_UNASKED_BYTES = 1024 * 1024;

export class VoiceNotes {
  element = make("div", "voice-notes");
  /** @type {Map<string, NoteView>} */
  #views = new Map();
  #closed = new AbortController();
  #awaitsTranscript = false;
  /** It was sent from this page, and has not been answered yet. */
  #awaitsAnswer;
  #prose;

  constructor(/** @type {Conversation} */ conversation, /** @type {Entry} */ { key, item }, /** @type {Element} */ turn) {
    this.#awaitsAnswer = Boolean(item);
    this.#prose = /** @type {Element} */ (turn.querySelector(":scope > .prose"));
    turn.querySelector(".question")?.after(this.element);
    // A turn that is being waited for is otherwise read again only at its end.
    on("turn", ({ request_id }) => request_id === key && this.#awaitsTranscript && conversation.reread(key), this.#closed.signal);
  }

  /** @param {Entry} entry */
  update({ turn, item }) {
    const notes = ((turn ?? item)?.attachments ?? []).filter((file) => file.voice_note);
    if (!notes.length) return this.close();
    for (const note of notes) {
      const view = this.#views.get(note.id) ?? new NoteView(note);
      if (!view.element.parentNode) this.element.append(view.element);
      this.#views.set(note.id, view);
      view.update(note);
    }
    this.#awaitsTranscript = notes.some(({ transcript }) => typeof transcript !== "string");
    if (!this.#awaitsAnswer || turn?.status !== "answered") return;
    this.#awaitsAnswer = false;
    if (readsAnswers() && !document.hidden && !document.querySelector(".recorder")) readAloud(this.#prose);
  }

  close() {
    this.#closed.abort();
    this.#views.clear();
    this.element.remove();
  }
}

/** Its name stands in for the player until the sound is at hand. */
class NoteView {
  #transcript = make("p", "question");
  #standIn;
  #fetching = false;

  /** @param {Attachment} note */
  constructor(note) {
    this.#standIn = onTap(make("button", { ariaLabel: note.name }, tile(note)), () => this.#fetch(note));
    this.element = make("div", "voice-note", this.#standIn, this.#transcript);
  }

  /** @param {Attachment} note */
  update(note) {
    setText(this.#transcript, note.transcript ?? "");
    // A long one scrolls within its bubble, which a keyboard has to be able to reach.
    if (Number(note.transcript?.length) > 300) this.#transcript.tabIndex = 0;
    const atHand = inOutbox(note) || (state.reach === "connected" && note.size <= FETCHED_UNASKED_BYTES);
    if (this.#fetching || !atHand) return;
    this.#fetching = true;
    this.#fetch(note).catch(console.warn);
  }

  /** @param {Attachment} note */
  async #fetch(note) {
    this.#standIn.replaceWith(playerFor(note, await bytesOf(note)));
  }
}
