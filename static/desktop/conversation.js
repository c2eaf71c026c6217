// Fetches the open conversation's turns and changes.

import { morph } from "../shared/morph.js";
import { setTitle } from "../shared/unseen.js";
import { find, findAll, fragment } from "./dom.js";
import { ask, askJson, failure, isConversationGone, isLost, report } from "./engine.js";
import { drawMarks } from "./marks.js";
import { Transcript } from "./transcript.js";
import { noteDrawn, reportSeen } from "./unseen.js";

/** Poll for an answer whose stream is silent for this long, in case a proxy is buffering it. */
const SILENCE_MS = 2000;
/** The pause after a request is this many times its duration, so tabs cannot overload a slow engine. */
const REST_FACTOR = 5;

/** The open conversation: keeps its heading and transcript in step with the engine. */
export class Conversation {
  /** Whether it has been deleted. */
  gone = false;
  #root;
  #onUpdate;
  #closed = false;
  #syncQueued = false;
  /** One request at a time, so that each starts from what the one before left on the screen. */
  #queue = Promise.resolve();
  #edges;
  #restUntil = 0;
  #watchdog = setInterval(() => this.#askAfterSilentAnswers(), SILENCE_MS);

  /**
   * @param {HTMLElement} root
   * @param {() => void} onUpdate
   */
  constructor(root, onUpdate) {
    this.#root = root;
    this.#onUpdate = onUpdate;
    /** Empty until the first message has been stored. */
    this.id = root.dataset.id ?? "";
    /** The fields that a new one is created with. */
    this.starts = Object.fromEntries(new URLSearchParams(root.dataset.starts));
    this.transcript = new Transcript(root, { onStale: () => this.sync(), onScroll: () => this.#offerLatest() });
    this.#edges = new IntersectionObserver(
      (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && this.#extend(target)),
      { root: find(".scroller", root), rootMargin: "600px" },
    );
    for (const edge of findAll(".edge", root)) edge.onclick = () => this.#extend(edge);
    find(".to-latest", root).onclick = () => this.showLatest();
    if (root.dataset.sought) this.transcript.reveal(Number(root.dataset.sought));
    this.#tidy();
  }

  get title() {
    return this.#heading.dataset.title ?? "";
  }

  /** The turn that Stop would stop. */
  get underWay() {
    return this.transcript.turns.find((turn) => turn.unfinished && !turn.unsent);
  }

  /** Fetch what has changed. Calls that come while one is waiting share it. */
  sync() {
    if (this.#syncQueued || !this.id) return;
    this.#syncQueued = true;
    this.#inTurn(async () => {
      this.#syncQueued = false;
      const { first, last } = this.transcript;
      const range = `first=${first}${this.#atEnd ? "" : `&last=${last}`}`;
      const changes = await this.#fetch(`changes?since=${this.#heading.dataset.revision}&${range}`);
      const heading = changes.querySelector(".heading");
      if (!heading) throw failure(0, "");
      morph(this.#heading, heading);
      htmx.process(this.#heading);
      this.transcript.place(changes, { news: true });
      if (this.transcript.follower.following && !this.#atEnd) this.showLatest();
    });
  }

  /** Bring a message that was just sent into view. */
  showSent() {
    this.#tidy();
    this.showLatest();
  }

  showLatest() {
    if (this.#atEnd) return this.transcript.follower.toEnd();
    this.#inTurn(async () => {
      this.transcript.replace(await this.#fetch("stretch"));
      this.transcript.follower.toEnd();
      this.sync();
    });
  }

  stop() {
    const turn = this.underWay;
    if (turn) askJson("POST", `/api/turns/${turn.id}/cancel`, {}).then(() => this.sync(), report);
  }

  close() {
    this.#closed = true;
    clearInterval(this.#watchdog);
    this.#edges.disconnect();
    this.transcript.close();
  }

  get #heading() {
    return find(".heading", this.#root);
  }

  get #atEnd() {
    return this.transcript.last >= Number(this.#heading.dataset.turnCount);
  }

  /** @param {Element} edge */
  #extend(edge) {
    const { first, last } = this.transcript;
    const earlier = edge.matches("[data-edge=earlier]");
    this.#inTurn(async () => {
      if (first !== this.transcript.first || last !== this.transcript.last) return;
      const turns = await this.#fetch(earlier ? `stretch?before=${first}` : `stretch?after=${last}`);
      if (!turns.querySelector(".turn")) throw failure(0, "");
      if (!earlier) this.transcript.follower.release();
      this.transcript.place(turns);
    });
  }

  async #askAfterSilentAnswers() {
    const [turn, began] = [this.underWay, Date.now()];
    // A request for consent can be silent for a day, and the pulse notices its answer.
    if (turn?.awaitsConsent) return;
    if (!turn || document.hidden || isLost() || began < Math.max(turn.heardAt + SILENCE_MS, this.#restUntil)) return;
    this.#restUntil = Infinity;
    this.sync();
    await this.#queue;
    this.#restUntil = Date.now() + REST_FACTOR * (Date.now() - began);
  }

  /** @param {string} path */
  async #fetch(path) {
    const html = await ask(`/c/${this.id}/${path}`);
    if (this.#closed) throw new DOMException("The conversation was closed.", "AbortError");
    return fragment(html);
  }

  /** @param {() => Promise<void>} step */
  #inTurn(step) {
    this.#queue = this.#queue
      .then(step)
      .then(() => this.#tidy())
      .catch((error) => {
        if (!this.#closed) this.#fail(error);
      })
      .catch(reportError);
  }

  /** @param {unknown} error */
  #fail(error) {
    if (!isConversationGone(error)) return report(error);
    // Deleted elsewhere: its words leave this screen too.
    this.gone = true;
    this.close();
    find("h1", this.#root).textContent = "";
    for (const part of findAll(".heading > :not(h1), .column, .to-latest", this.#root)) part.hidden = true;
    find("#offer").replaceChildren();
    setTitle(gettext("Pippa"));
    this.#onUpdate();
  }

  #tidy() {
    if (this.#closed) return;
    const { transcript } = this;
    const [earlier, later] = findAll(".edge", this.#root);
    transcript.holdingStill(() => {
      earlier.hidden = transcript.first <= 1;
      later.hidden = this.#atEnd;
      drawMarks(transcript.turns, Number(this.#heading.dataset.verbatimFrom));
    });
    // Observing afresh reports an edge that is still in view.
    this.#edges.disconnect();
    for (const edge of [earlier, later]) if (!edge.hidden) this.#edges.observe(edge);
    this.offerRetries();
    this.#offerLatest();
    setTitle([this.title, gettext("Pippa")].filter(Boolean).join(" · "));
    this.reportSeen();
    this.#onUpdate();
  }

  /** Tell the engine, if the last turn that no screen had shown is drawn here. */
  reportSeen() {
    const { unseen } = this.#heading.dataset;
    noteDrawn(this.#atEnd ? this.id : "");
    if (unseen && !this.#closed && this.transcript.turns.some(({ id }) => id === unseen)) reportSeen(unseen);
  }

  /** Hide Retry and Regenerate where the engine would refuse them; see `reading.retry_from`. */
  offerRetries() {
    const from = Number(this.#heading.dataset.retryFrom);
    for (const turn of this.transcript.turns) {
      for (const button of findAll("[data-retry]", turn.element)) button.hidden = turn.seq < from;
    }
  }

  #offerLatest() {
    const { scrollHeight, clientHeight } = find(".scroller", this.#root);
    const inView = this.transcript.follower.following || scrollHeight <= clientHeight;
    find(".to-latest", this.#root).hidden = inView && this.#atEnd;
  }
}
