// Memory: the list of what Pippa knows about the person.

/** @import { Fact } from "../types.js" */
import { localDay } from "../../shared/dates.js";
import { engine, on } from "../session.js";
import { fill, make, redraw, setText } from "../views/dom.js";
import { button, explain, iconButton } from "../views/toast.js";
import { linkTo } from "./excerpt.js";
import { addFact, openFact } from "./fact.js";
import { drawOffers, openMemorySettings } from "./memory-settings.js";
import { TYPING_PAUSE_MS } from "./search.js";
import { Sheet, searchBox } from "./sheet.js";
import { importedFrom } from "./suggestions.js";

const PAGE_SIZE = 50;
const POLL_MS = 5000;

export function openMemory() {
  const [offers, list] = [make("div"), new FactList()];
  const sheet = new Sheet(gettext("Memory"), [offers, list.element], { tall: true });
  const box = searchBox(gettext("Search facts"));
  box.oninput = debounced(() => list.filter({ q: box.value.trim() }));
  const settings = iconButton("settings", gettext("Memory settings"), openMemorySettings);
  sheet.dialog.append(make("div", "sheet-foot", settings, box, iconButton("plus", gettext("Add a fact"), addFact)));
  let isReading = false;
  async function refresh() {
    // The list says so when the engine is out of reach.
    [isReading] = await Promise.all([drawOffers(offers).catch(() => isReading), list.read()]);
  }
  on("stale", refresh, sheet.signal);
  on("memory", refresh, sheet.signal);
  // Noting, editing or forgetting a fact, on any surface, changes the turns that it came from.
  on("turn", debounced(() => list.read()), sheet.signal);
  // No event tells how far the reading of earlier messages has come.
  const polling = setInterval(() => isReading && !document.hidden && refresh(), POLL_MS);
  sheet.signal.onabort = () => clearInterval(polling);
  refresh();
}

/** @param {() => unknown} action */
function debounced(action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MS);
  };
}

/** Pages read from the engine. They are never stored, so a forgotten fact leaves no copy here. */
class FactList {
  #tabs = make("div", "filters");
  #problem = make("p", { className: "aside", role: "alert" });
  #list = make("ul", "rows");
  #nothing = make("p", "aside nothing");
  #more = button(gettext("Show more"), () => this.#readMore());
  element = make("div", "memory", this.#tabs, this.#problem, this.#list, this.#nothing, make("div", "buttons", this.#more));

  #query = { status: "current", q: "" };
  /** @type {Page | null} All that has been read for the query. */
  #shown = null;
  #reads = 0;

  constructor() {
    const labels = { current: gettext("Current"), outdated: gettext("Outdated") };
    const tabs = Object.entries(labels).map(([value, label]) =>
      Object.assign(button(label, () => this.filter({ status: value })), { value }),
    );
    fill(this.#tabs, ...tabs);
    this.#draw();
  }

  /** @param {{status?: string, q?: string}} change */
  async filter(change) {
    this.#query = { ...this.#query, ...change };
    await this.read({ afresh: true });
  }

  /** Read as many facts as are shown, so that the reader keeps their place after a change. */
  async read({ afresh = false } = {}) {
    const [own, wanted] = [++this.#reads, afresh ? 0 : (this.#shown?.results.length ?? 0)];
    let [shown, problem] = [afresh ? null : this.#shown, ""];
    try {
      let read = await this.#extend();
      while (read.next && read.results.length < wanted) read = await this.#extend(read);
      shown = read;
    } catch (error) {
      problem = explain(error);
    }
    if (own !== this.#reads) return;
    this.#shown = shown;
    this.#draw(problem);
  }

  async #readMore() {
    const own = this.#reads;
    const read = await this.#extend(this.#shown);
    if (own !== this.#reads) return;
    this.#shown = read;
    this.#draw();
  }

  /** @type {(before?: Page | null) => Promise<Page>} */
  async #extend(before) {
    const query = new URLSearchParams({ status: this.#query.status, limit: String(PAGE_SIZE) });
    if (this.#query.q) query.set("q", this.#query.q);
    if (before?.next) query.set("cursor", before.next);
    const { results, next } = await engine.call("GET", `facts?${query}`);
    return { results: [...(before?.results ?? []), ...results], next };
  }

  #draw(problem = "") {
    const facts = this.#shown?.results;
    for (const tab of this.#tabs.querySelectorAll("button")) tab.ariaPressed = String(tab.value === this.#query.status);
    setText(this.#problem, problem);
    redraw(this.#list, facts ?? [], () => facts?.map(row) ?? []);
    setText(this.#nothing, facts?.length === 0 ? this.#whyEmpty() : "");
    this.#more.hidden = !this.#shown?.next;
  }

  #whyEmpty() {
    if (this.#query.q) return gettext("I found nothing with those words.");
    if (this.#query.status === "outdated") return gettext("When a fact changes, the old one is kept here.");
    return gettext("I have noted nothing about you yet. Add a fact, or tell me “Remember that…”.");
  }
}

/** @typedef {{results: Fact[], next: string | null}} Page */

/**
 * A row that opens the words that the fact came from.
 * @param {Fact} fact
 */
function row(fact) {
  const [source] = fact.sources;
  const added = fact.imported_from ? importedFrom(fact.imported_from) : fact.by_hand && gettext("Added by you");
  const origin = source ? make("q", {}, source.quote) : added;
  const dates = [fact.said_at, fact.outdated_at].flatMap((moment) => (moment ? localDay(moment) : [])).join(" – ");
  const words = [make("p", { dir: "auto" }, fact.text), make("small", {}, dates, origin && " · ", origin)];
  const label = interpolate(gettext("Options for “%s”"), [fact.text]);
  return make(
    "li",
    "fact",
    source ? make("a", { href: linkTo(source) }, ...words) : make("div", {}, ...words),
    iconButton("more", label, () => openFact(fact)),
  );
}
