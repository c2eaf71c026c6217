// Draws the open conversation's turns.

/** @import { Conversation } from "../conversation.js" */
import { ScrollFollower } from "../../shared/follow.js";
import { AnswerFollower } from "../answer.js";
import { state } from "../session.js";
import { byId, setText } from "./dom.js";
import { onTap } from "./toast.js";
import { TurnView } from "./turn.js";

const [scroller, log] = [byId("scroller"), byId("log")];

/** One element for each request id, from Send to the last word. */
export class Transcript {
  /** @type {Map<string, TurnView>} */
  #views = new Map();
  #scroll = new ScrollFollower(scroller, byId("column"), () => this.#drawEdges());
  #answer = new AnswerFollower((id, name, data) => this.#views.get(id)?.hear(name, data));
  #conversation = /** @type {Conversation} */ ({});

  constructor() {
    onTap(byId("earlier"), () => this.#page(() => this.#conversation.showEarlier()));
    onTap(byId("later"), () => this.#page(() => this.#conversation.showLater()));
    onTap(byId("to-end"), () => this.toEnd());
  }

  /** @param {Conversation} conversation */
  show(conversation) {
    this.#conversation = conversation;
    this.draw();
    this.#scroll.toEnd();
  }

  async toEnd() {
    this.#scroll.toEnd();
    await this.#conversation.showLatest();
  }

  /** @param {number} seq */
  async reveal(seq) {
    await this.#page(() => this.#conversation.showAround(seq));
    const turn = this.#conversation.turns.find((each) => each.seq === seq);
    const element = this.#views.get(turn?.request_id ?? "")?.element;
    this.#scroll.release();
    element?.scrollIntoView();
    element?.classList.add("found");
    if (element) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  draw() {
    const { entries } = this.#conversation;
    // Safari does not hold the reader's place by itself when turns come and go above it.
    const anchor = this.#scroll.following ? null : this.#firstInView();
    const top = anchor?.getBoundingClientRect().top ?? 0;
    for (const [key, view] of this.#views) {
      if (entries.some((entry) => entry.key === key)) continue;
      view.remove();
      this.#views.delete(key);
    }
    entries.forEach((entry, index) => {
      const view = this.#views.get(entry.key) ?? new TurnView(this.#conversation);
      this.#views.set(entry.key, view);
      view.update(entry);
      if (log.children[index] !== view.element) log.insertBefore(view.element, log.children[index] ?? null);
    });
    this.#drawEdges();
    const moved = anchor?.isConnected && anchor.getBoundingClientRect().top - top;
    if (moved) scroller.scrollTop += moved;
    this.#answer.follow(this.#conversation);
  }

  /** @param {() => Promise<void>} move */
  async #page(move) {
    this.#scroll.release();
    await move();
    this.draw();
  }

  #firstInView() {
    const { top } = scroller.getBoundingClientRect();
    return [...log.children].find((element) => element.getBoundingClientRect().bottom > top);
  }

  #drawEdges() {
    const { hasEarlier, hasLater, status, entries } = this.#conversation;
    byId("earlier").hidden = !hasEarlier;
    byId("later").hidden = !hasLater;
    byId("to-end").hidden = this.#scroll.following && !hasLater;
    const notKept = status === "unread" && state.reach === "away" && !entries.length;
    const absence =
      status === "deleted"
        ? gettext("This conversation was deleted.")
        : gettext("I'll show this conversation once we're connected. You can write to me meanwhile.");
    byId("absence").hidden = status !== "deleted" && !notKept;
    setText(byId("absence"), byId("absence").hidden ? "" : absence);
  }
}
