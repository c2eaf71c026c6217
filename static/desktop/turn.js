// Draws one turn and its streaming answer.

import { addCopyButtons } from "../shared/copy.js";
import { localiseTimes } from "../shared/dates.js";
import { MarkdownView } from "../shared/markdown-view.js";
import { morph, morphChildren } from "../shared/morph.js";
import { WaitingLine } from "../shared/waiting.js";
import { find, findAll, stamp } from "./dom.js";
import { follow, unfollow } from "./live.js";
import { updateSteps } from "./steps.js";

/** @type {Set<string>} The request ids of the voice notes that this page sent, until they are answered. */
const spoken = new Set();

/** One turn's element, the same one from Send to the last word. */
export class Turn {
  /** When its stream last sent an event. */
  heardAt = Date.now();
  /** @type {WaitingLine | null} */
  #waiting = null;
  /** @type {MarkdownView | null} Set while the stream, and not the engine's fragments, draws the answer. */
  #streamed = null;
  #following = false;
  #onStale;

  /**
   * @param {HTMLElement} element
   * @param {() => void} onStale Called when the engine has a newer drawing of it.
   */
  constructor(element, onStale) {
    this.element = element;
    this.id = element.id.replace("turn-", "");
    this.#onStale = onStale;
    dress(element);
    this.#keepWaiting();
  }

  /**
   * The element for a message on its way to the engine.
   * @param {import("./delivery.js").Message} message
   */
  static pendingElement({ requestId, text, files }) {
    const element = stamp("#pending-turn");
    element.id = `turn-${requestId}`;
    find(".plain", element).textContent = text;
    if (!text.trim()) find(".plain", element).remove();
    if (files.some((file) => file.voiceNote)) spoken.add(requestId);
    for (const { name } of files) {
      const chip = stamp("#pending-file");
      find("b", chip).textContent = name;
      find(".files", element).append(chip);
    }
    return element;
  }

  /** Infinity until the engine has given it a place. */
  get seq() {
    return Number(this.element.dataset.seq ?? Infinity);
  }

  get stored() {
    return this.seq !== Infinity;
  }

  /** Whether the engine has yet to say that it has this message. */
  get unsent() {
    return ["sending", "unsent"].includes(this.element.dataset.status ?? "");
  }

  get unfinished() {
    return ["sending", "pending", "answering"].includes(this.element.dataset.status ?? "");
  }

  get awaitsConsent() {
    return Boolean(this.element.querySelector(".consent"));
  }

  /** The engine has it. Its fragment will follow, but the answer need not wait for that. */
  acknowledge() {
    if (!this.unsent) return;
    find(".question > .tools", this.element).replaceChildren();
    Object.assign(this.element.dataset, { status: "pending", attempt: "1" });
    this.#keepWaiting();
  }

  /**
   * Put "Not sent" and its remedies in place of the waiting line.
   * @param {boolean} busy
   */
  markFailed(busy) {
    const tools = find(".question > .tools", this.element);
    if (this.element.dataset.status === "sending") tools.append(stamp("#unsent-mark"));
    this.element.dataset.status = "unsent";
    for (const button of findAll("button", tools)) button.toggleAttribute("disabled", busy);
    this.#keepWaiting();
  }

  /** @param {HTMLElement} stored The engine's latest drawing of this turn. */
  update(stored) {
    // An earlier attempt that is still loading would be drawn over this.
    for (const button of findAll(".pager .htmx-request", this.element)) htmx.trigger(button, "htmx:abort");
    if (stored.dataset.attempt !== this.element.dataset.attempt) this.#unfollow();
    Object.assign(this.element.dataset, stored.dataset);
    dress(stored);
    const pair = (/** @type {string} */ part) => [find(part, this.element), find(part, stored)];
    for (const [part, wanted] of [".question", ".ending"].map(pair)) morph(part, wanted);
    updateSteps(this.element, stored);
    this.#updateReasoning(find(".reasoning", stored));
    this.#keepWaiting();
    if (!this.#streamed) morphChildren(this.#answer, [...find(".answer > .prose", stored).childNodes]);
    htmx.process(this.element);
    if (this.element.dataset.status === "answered" && spoken.delete(this.id)) {
      import("./voice.js").then(({ readAloudIfChosen }) => readAloudIfChosen(this.#answer));
    }
  }

  remove() {
    this.#unfollow();
    this.#waiting?.remove();
    this.element.remove();
  }

  get #answer() {
    return find(".answer > .prose", this.element);
  }

  /** @param {HTMLElement} wanted */
  #updateReasoning(wanted) {
    const reasoning = find(".reasoning", this.element);
    wanted.firstElementChild?.toggleAttribute("open", reasoning.matches(":has([open])"));
    morph(reasoning, wanted);
  }

  #keepWaiting() {
    const { status, waited } = this.element.dataset;
    // Keeps a screen reader from starting over at every word.
    this.#answer.ariaBusy = String(this.unfinished);
    if (!this.unfinished) {
      this.#unfollow();
      this.#waiting?.remove();
      this.#waiting = null;
      return;
    }
    if (!this.#waiting) {
      const sentence = status === "sending" ? gettext("I'm listening.") : gettext("I'm thinking about that.");
      this.#waiting = new WaitingLine(sentence, Date.now() - Number(waited ?? 0) * 1000);
      find(".ending", this.element).before(this.#waiting.element);
    }
    if (status !== "sending" && !this.#following) {
      this.#following = true;
      follow(this.id, (name, data) => this.#hear(name, data));
    }
  }

  #unfollow() {
    unfollow(this.id);
    this.#following = false;
    this.#streamed = null;
  }

  /**
   * @param {string} name
   * @param {any} data
   */
  #hear(name, data) {
    this.heardAt = Date.now();
    if (name === "activity") this.#waiting?.say(data.beside_steps ?? data.sentence);
    if (name === "step") this.#onStale();
    if (name === "restart") new MarkdownView(this.#answer).show("");
    if (name === "delta") {
      // Joining a stream that another tab opened, there is nothing to add to until it starts over.
      if (data.html_replaces) this.#streamed = new MarkdownView(this.#answer);
      this.#streamed?.apply(data);
    }
    if (name === "done") {
      this.#following = false;
      this.#onStale();
    }
  }
}

/**
 * Add what the browser draws for itself.
 * @param {HTMLElement} element
 */
export function dress(element) {
  addCopyButtons(element);
  localiseTimes(element);
}
