// The open conversation: a bounded window of its turns, followed by its messages in the outbox.

/** @import { Entry, Heading, Item, Starts, Turn } from "./types.js" */
import { CACHED_TURNS, isUnfinished, merge } from "./offline-cache.js";
import { failedWith } from "./outbox/engine.js";
import { announce, engine, offlineCache, on, state } from "./session.js";
import { isListed } from "./conversation-list.js";

export const WINDOW_TURNS = 60;
const SETTLE_MS = 1500;
const ERASED = { text: "", answer: "", answer_html: "", reasoning: "", attachments: [], facts: [], steps: [], sources: [], notices: [], pinned: false };

export class Conversation {
  /** @type {Turn[]} */
  turns = [];
  /** @type {Heading | undefined} For one that is archived, or too old for the list. */
  heading;
  /** @type {Starts} What was chosen before the first message. */
  starts = {};
  /** @type {"new" | "unread" | "read" | "deleted"} */
  status;
  /** The window has been moved back, away from the newest turn. */
  hasLater = false;
  /** @type {Item[]} */
  #items = [];
  #closed = new AbortController();

  constructor(/** @type {string} */ id, isNew = false) {
    this.id = id;
    this.status = isNew ? "new" : "unread";
  }

  async open() {
    const { signal } = this.#closed;
    on("changed", () => this.#noteOutbox(), signal);
    on("stale", () => this.refresh(), signal);
    on("memory", () => this.refresh(), signal);
    on("forget", () => ([this.turns, this.hasLater, this.heading] = [[], false, undefined]), signal);
    on("acknowledged", (turn) => this.take(turn), signal);
    on("turn", (change) => this.#noteTurn(change), signal);
    on("conversation", (heading) => heading.id === this.id && this.#noteHeading(heading), signal);
    this.#noteOutbox();
    this.turns = merge((await offlineCache.copy(this.id)) ?? [], this.turns);
  }

  close() {
    this.#closed.abort();
  }

  /** @returns {Entry[]} */
  get entries() {
    /** @type {Entry[]} */
    const entries = this.turns.map((turn) => ({ key: turn.request_id, turn }));
    for (const item of this.hasLater ? [] : this.#items) {
      const twin = entries.some(({ key }) => key === item.request_id);
      if (!twin) entries.push({ key: item.request_id, item });
      else if (item.problem) entries.push({ key: `refused-${item.request_id}`, item });
    }
    return entries;
  }

  /** Nothing has been written in it yet. */
  get isBlank() {
    return this.status === "new" && !this.entries.length;
  }

  get hasEarlier() {
    return this.turns[0]?.seq > 1;
  }

  /** Where the latest answer's word-for-word part began. */
  get verbatimFrom() {
    return this.hasLater ? null : this.turns.findLast((turn) => turn.verbatim_from)?.verbatim_from;
  }

  /** The engine's `reading.retry_from`, for the turns in the window. A later answer may lie beyond its end. */
  get retryFrom() {
    if (this.hasLater) return Infinity;
    const asked = this.turns.filter(({ initiator, text }) => text || initiator !== "pippa");
    return asked.findLast(({ status }) => status === "answered" || status === "answering")?.seq ?? 0;
  }

  /** The turn that Pippa is answering, or will answer next. */
  get current() {
    return this.turns.find(isUnfinished);
  }

  /** Read the window again. Offline it stays as it is. */
  async refresh() {
    if (this.isBlank) return;
    const limit = this.status === "read" ? Math.max(this.turns.length, CACHED_TURNS) : CACHED_TURNS;
    const range = this.hasLater ? `&after=${this.turns[0].seq - 1}` : "";
    try {
      const { results } = await this.#read(`limit=${limit}${range}`);
      this.status = "read";
      if (Boolean(range) !== this.hasLater) return;
      this.#show(merge(this.turns, results).filter((turn) => !(turn.seq < results[0]?.seq)));
      if (!isListed(this.id)) this.#noteHeading(await engine.call("GET", `conversations/${this.id}`));
    } catch (error) {
      if (failedWith(error, "conversation_deleted")) this.#noteHeading({ deleted: true });
      if (failedWith(error, "conversation_not_found")) this.status = "new";
      announce("changed");
    }
  }

  async showEarlier() {
    const { results } = await this.#read(`limit=${CACHED_TURNS}&before=${this.turns[0].seq}`);
    const turns = merge(this.turns, results);
    this.hasLater ||= turns.length > WINDOW_TURNS;
    this.#show(turns.slice(0, WINDOW_TURNS));
  }

  async showLater() {
    const { results, has_more } = await this.#read(`limit=${CACHED_TURNS}&after=${this.turns.at(-1)?.seq}`);
    this.hasLater = has_more;
    this.#show(merge(this.turns, results));
  }

  /** @param {number} seq */
  async showAround(seq) {
    if (this.turns.some((turn) => turn.seq === seq)) return;
    const { results, has_more } = await this.#read(`limit=${CACHED_TURNS}&after=${Math.max(seq - 5, 0)}`);
    if (!results.length) return;
    this.hasLater = has_more;
    this.status = "read";
    this.#show(results);
  }

  /** Back to the newest turns, dropping the older ones. */
  async showLatest() {
    const moved = this.hasLater;
    const turns = moved ? ((await offlineCache.copy(this.id)) ?? []) : this.turns;
    this.hasLater = false;
    this.turns = turns.slice(-CACHED_TURNS);
    announce("changed");
    if (moved) this.refresh();
  }

  /** @param {Turn} turn The engine's latest version of one turn. */
  take(turn) {
    if (turn.conversation_id !== this.id || !this.#isNear(turn.seq)) return;
    const skipsSome = turn.seq > (this.turns.at(-1)?.seq ?? 0) + 1;
    this.#show(merge(this.turns, [turn]));
    if (skipsSome) this.refresh();
  }

  /** @param {string} requestId */
  async reread(requestId) {
    await engine.call("GET", `turns/${requestId}`).then(
      (turn) => this.take(turn),
      (error) => void (failedWith(error, "turn_deleted") && this.refresh()),
    );
  }

  /** @param {string} query */
  #read(query) {
    return engine.call("GET", `conversations/${this.id}/turns?${query}`);
  }

  /** @param {Turn[]} turns */
  #show(turns) {
    this.turns = turns.slice(-WINDOW_TURNS);
    // Only the list can tell when a temporary conversation's copy has to go.
    const mayStay = !this.heading?.temporary || isListed(this.id);
    if (!this.hasLater) offlineCache.changeTurns(this.id, () => (mayStay ? turns : []));
    announce("changed");
  }

  /** @param {number} seq */
  #isNear(seq) {
    return !(seq < this.turns[0]?.seq) && !(this.hasLater && seq > this.turns[0].seq + this.turns.length - 1);
  }

  /** @param {Pick<Turn, "conversation_id" | "request_id" | "seq" | "status">} change */
  #noteTurn({ conversation_id, request_id, seq, status }) {
    if (conversation_id !== this.id || !this.#isNear(seq)) return;
    const known = () => this.turns.find((turn) => turn.request_id === request_id);
    const erased = status === "erased" && known();
    if (erased) return this.take({ ...erased, ...ERASED, status });
    const awaited = () => this.entries.some(({ key, turn }) => key === request_id && (!turn || isUnfinished(turn)));
    if (!awaited()) return void this.reread(request_id);
    // Its acknowledgement or its own stream is about to bring the same change, unless that has been lost.
    const missed = () => !known() || (!isUnfinished({ status }) && awaited());
    // Neither says when the answer begins, which is when earlier turns can no longer be retried.
    const noteBeginning = () => {
      const turn = known();
      if (status === "answering" && turn?.status === "pending") this.take({ ...turn, status });
    };
    noteBeginning();
    setTimeout(() => (missed() ? this.reread(request_id) : noteBeginning()), SETTLE_MS);
  }

  /** @param {Partial<Heading>} heading */
  #noteHeading(heading) {
    if (heading.deleted) {
      this.status = "deleted";
      this.hasLater = false;
      this.#show([]);
    } else {
      this.heading = /** @type {Heading} */ (heading);
      if (heading.temporary) this.#show(this.turns);
      else announce("changed");
    }
  }

  /** An item that another tab has retired stays in view until its turn has been read from storage. */
  async #noteOutbox() {
    const items = () => state.outbox.items.filter((item) => item.conversation_id === this.id);
    const ids = [...items(), ...this.turns].map(({ request_id }) => request_id);
    if (this.#items.every((item) => ids.includes(item.request_id))) return void (this.#items = items());
    /** @type {Turn[]} */
    const turns = (await offlineCache.copy(this.id)) ?? [];
    if (!this.hasLater) this.turns = merge(turns, this.turns).slice(-WINDOW_TURNS);
    this.#items = items();
    announce("changed");
  }
}
