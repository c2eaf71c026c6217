// The list of conversations, with search beneath it.

/** @import { Heading } from "../types.js" */
import { engine, on } from "../session.js";
import { LIST_SIZE, listedHeadings } from "../conversation-list.js";
import { fill, icon, make } from "../views/dom.js";
import { drawHeadings } from "../views/headings.js";
import { button, iconButton } from "../views/toast.js";
import { searchInto } from "./search.js";
import { Sheet, notice, rows, searchBox } from "./sheet.js";

const MOST_LISTED = 4 * LIST_SIZE;

/** @param {string} openId */
export function openDrawer(openId) {
  const listing = new Listing(openId);
  const toProjects = async () => {
    (await import("./projects.js")).openProjects();
    sheet.close();
  };
  listing.element.prepend(rows([{ icon: "folder", label: gettext("Projects"), act: toProjects }]));
  const found = make("div", { hidden: true });
  const sheet = new Sheet(gettext("Conversations"), [listing.element, found], { tall: true });
  const box = searchBox(gettext("Search"));
  const search = searchInto(found);
  box.oninput = () => {
    listing.element.hidden = !(found.hidden = !box.value.trim());
    search(box.value);
  };
  const link = (/** @type {string} */ href, /** @type {string} */ name, /** @type {string} */ ariaLabel) =>
    make("a", { className: "round", href, ariaLabel }, icon(name));
  const links = [link("#settings", "settings", gettext("Settings")), link("#new", "edit", gettext("New conversation"))];
  const toMemory = async () => {
    (await import("./memory.js")).openMemory();
    sheet.close();
  };
  const toReminders = async () => {
    (await import("./reminders.js")).openReminders();
    sheet.close();
  };
  const toFiles = async () => {
    await (await import("./files.js")).openFiles();
    sheet.close();
  };
  const toSelection = async () => {
    const { filter } = listing;
    await (await import("./selection.js")).openSelection((cursor) => page(filter, cursor), filter === "archived");
    sheet.close();
  };
  sheet.heading.after(iconButton("file", gettext("Files"), toFiles), iconButton("select", gettext("Select conversations"), toSelection));
  const pages = [iconButton("memory", gettext("Memory"), toMemory), iconButton("bell", gettext("Reminders"), toReminders)];
  const foot = make("div", "sheet-foot", links[0], ...pages, box, links[1]);
  sheet.dialog.append(foot);
  // At the foot, so that no row moves under a finger when it arrives.
  const offer = notice(gettext("Pippa can remember you from one conversation to the next"), gettext("See how"), toMemory);
  engine.call("GET", "account").then((account) => account.memory_offer_pending && foot.before(offer), () => {});
  on("changed", () => listing.draw(), sheet.signal);
}

/** The cached list, which needs no network; or pages read from the engine, which are dropped with the sheet. */
class Listing {
  #filters = make("div", "filters");
  #list = make("ul", "rows");
  #nothing = make("p", "aside nothing", gettext("Nothing here yet."));
  #more = button(gettext("Show more"), () => this.#readMore());
  element = make("div", {}, this.#filters, this.#list, this.#nothing, make("div", "buttons", this.#more));

  #openId;
  #filter = "";
  /** @type {{results: Heading[], next: string | null} | null} */
  #read = null;

  /** @param {string} openId */
  constructor(openId) {
    this.#openId = openId;
    const labels = { "": gettext("Recent"), starred: gettext("Starred"), archived: gettext("Archived") };
    const tabs = Object.entries(labels).map(([value, label]) =>
      Object.assign(button(label, () => this.#choose(value)), { value }),
    );
    fill(this.#filters, ...tabs);
    this.draw();
  }

  get filter() {
    return this.#filter;
  }

  draw() {
    const headings = this.#read?.results ?? listedHeadings();
    drawHeadings(this.#list, headings, this.#openId);
    this.#nothing.hidden = headings.length > 0;
    this.#more.hidden = this.#read ? !this.#read.next : headings.length < LIST_SIZE;
    for (const tab of this.#filters.querySelectorAll("button")) tab.ariaPressed = String(tab.value === this.#filter);
  }

  /** @param {string} filter */
  async #choose(filter) {
    this.#read = filter ? await page(filter) : null;
    this.#filter = filter;
    this.draw();
  }

  async #readMore() {
    const { results, next } = this.#read ?? (await page(this.#filter));
    const more = next ? await page(this.#filter, next) : { results: [], next };
    this.#read = { results: [...results, ...more.results].slice(-MOST_LISTED), next: more.next };
    this.draw();
  }
}

/** @type {(filter: string, cursor?: string) => Promise<{results: Heading[], next: string | null}>} */
function page(filter, cursor) {
  const query = new URLSearchParams({ limit: String(LIST_SIZE), superseded: "false" });
  if (filter) query.set(filter, "true");
  if (cursor) query.set("cursor", cursor);
  return engine.call("GET", `conversations?${query}`);
}
