// Adds, orders and drops the turns on the screen.

import { ScrollFollower } from "../shared/follow.js";
import { find, findAll } from "./dom.js";
import { Turn } from "./turn.js";

const MOST_TURNS = 60;

/** The turns on the screen: an unbroken, bounded run of the conversation, then any still on their way. */
export class Transcript {
  /** @type {Turn[]} */
  turns = [];
  #log;
  #scroller;
  #onStale;

  /**
   * @param {HTMLElement} root
   * @param {{onStale: () => void, onScroll: () => void}} handlers
   */
  constructor(root, { onStale, onScroll }) {
    this.#log = find("[role=log]", root);
    this.#scroller = find(".scroller", root);
    this.#onStale = onStale;
    this.turns = findAll(".turn", root).map((element) => new Turn(element, onStale));
    this.follower = new ScrollFollower(this.#scroller, find(".column", root), onScroll);
  }

  /** The seq of the first stored turn on show, or 0. */
  get first() {
    return this.#stored.at(0)?.seq ?? 0;
  }

  get last() {
    return this.#stored.at(-1)?.seq ?? 0;
  }

  /** @param {string} requestId */
  find(requestId) {
    return this.turns.find((turn) => turn.id === requestId);
  }

  /**
   * Show exactly these messages after the turns that the engine has.
   * @param {import("./delivery.js").Message[]} messages
   * @param {boolean} busy Whether a request about them is under way.
   */
  showUnsent(messages, busy) {
    this.#remove(this.turns.filter((turn) => turn.unsent && !messages.some(({ requestId }) => requestId === turn.id)));
    for (const message of messages) {
      if (!this.find(message.requestId)) this.turns.push(new Turn(Turn.pendingElement(message), this.#onStale));
      if (message.failed) this.find(message.requestId)?.markFailed(busy);
    }
    this.#arrange();
  }

  /**
   * Add or update the turns in a fragment, without moving what is being read.
   * @param {ParentNode} fragment
   * @param {{news?: boolean}} options Only news is read out by a screen reader.
   */
  place(fragment, { news = false } = {}) {
    this.#log.ariaLive = news ? "polite" : "off";
    this.holdingStill(() => {
      for (const element of findAll(".turn", fragment)) {
        const held = this.find(element.id.replace("turn-", ""));
        if (held) held.update(element);
        else this.turns.push(new Turn(document.adoptNode(element), this.#onStale));
      }
      this.#arrange();
      this.#trim();
    });
  }

  /** @param {ParentNode} fragment A run of turns from elsewhere in the conversation. */
  replace(fragment) {
    this.#remove(this.#stored.filter((turn) => !fragment.querySelector(`#${turn.element.id}`)));
    this.place(fragment);
  }

  /** @param {number} seq */
  reveal(seq) {
    const element = this.turns.find((turn) => turn.seq === seq)?.element;
    if (!element) return;
    element.classList.add("sought");
    element.scrollIntoView();
    this.follower.release();
  }

  /** @param {() => void} change */
  holdingStill(change) {
    // Marks come and go at the top of a turn, so the question is what has to stay put.
    const anchor = this.follower.following ? null : this.#topmostInView()?.element.querySelector(".question");
    const top = anchor?.getBoundingClientRect().top ?? 0;
    change();
    if (this.follower.following) this.follower.toEnd();
    else if (anchor?.isConnected) this.#scroller.scrollTop += anchor.getBoundingClientRect().top - top;
  }

  close() {
    this.follower.stop();
    this.#remove(this.turns);
  }

  get #stored() {
    return this.turns.filter((turn) => turn.stored);
  }

  #topmostInView() {
    const { top } = this.#scroller.getBoundingClientRect();
    return this.turns.find((turn) => turn.element.isConnected && turn.element.getBoundingClientRect().bottom > top);
  }

  /** Moves only what is out of place, since moving an element restarts its dots and drops its selection. */
  #arrange() {
    this.turns.sort((a, b) => (a.seq === b.seq ? 0 : a.seq - b.seq));
    this.turns.forEach(({ element }, index) => {
      const inItsPlace = this.#log.children[index] ?? null;
      if (inItsPlace === element) return;
      this.#log.insertBefore(element, inItsPlace);
      htmx.process(element);
    });
  }

  /** Drop the turns farthest from the reader. */
  #trim() {
    const stored = this.#stored;
    const extra = stored.length - MOST_TURNS;
    if (extra <= 0) return;
    const reading = this.follower.following ? Infinity : (this.#topmostInView()?.seq ?? Infinity);
    const start = Math.max(0, Math.min(extra, reading - this.first - MOST_TURNS / 2));
    this.#remove([...stored.slice(0, start), ...stored.slice(start + MOST_TURNS)]);
  }

  /** @param {Turn[]} turns */
  #remove(turns) {
    for (const turn of turns) turn.remove();
    this.turns = this.turns.filter((turn) => !turns.includes(turn));
  }
}
