// Streams the answer being written.

/** @import { Conversation } from "./conversation.js" */
import { readEvents } from "./events.js";
import { state } from "./session.js";

const RECONNECT_MS = 1500;

/** Keeps one stream open, to the answer being written, for as long as someone can see it. */
export class AnswerFollower {
  #following = "";
  #connection = new AbortController();
  #handle;

  /** @param {(requestId: string, name: string, data: any) => void} handle */
  constructor(handle) {
    this.#handle = handle;
  }

  /** @param {Conversation} conversation */
  follow(conversation) {
    const id = (state.reach === "connected" && !document.hidden && conversation.current?.request_id) || "";
    const wanted = id && `${id}:${conversation.current?.attempt}`;
    if (wanted === this.#following) return;
    this.#following = wanted;
    this.#connection.abort();
    this.#connection = new AbortController();
    if (id) this.#read(conversation, id, this.#connection.signal);
  }

  /** @type {(conversation: Conversation, id: string, signal: AbortSignal) => Promise<void>} */
  async #read(conversation, id, signal) {
    while (!signal.aborted) {
      // The engine sends an event at once, so silence means a buffering proxy.
      const polling = setInterval(() => conversation.reread(id), RECONNECT_MS);
      // Its first delta holds all the text so far, so there is no position to remember.
      // The engine cannot tell a dead connection from a watched one, so the app itself reports what it shows.
      await readEvents(`turns/${id}/events?html=1&watching=false`, signal, (name, data) => {
        clearInterval(polling);
        if (name === "done") conversation.take(data);
        else this.#handle(id, name, data);
      });
      clearInterval(polling);
      if (!signal.aborted) await conversation.reread(id);
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}
