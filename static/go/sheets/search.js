// Searches as the person types.

/** @import { Hit } from "../types.js" */
import { engine } from "../session.js";
import { fill, make } from "../views/dom.js";
import { titleOf } from "../views/headings.js";
import { button, explain, onTap } from "../views/toast.js";
import { excerpt } from "./excerpt.js";
import { openProjectFiles } from "./project-files.js";
import { searchFilters } from "./search-filters.js";

export const TYPING_PAUSE_MS = 250;

/**
 * A function to call at every keystroke. It fills `element` with the results for the latest words only.
 * @param {Element} element
 */
export function searchInto(element) {
  let [timer, typed] = [0, ""];
  const filters = searchFilters(() => search(typed));
  const shown = make("div");
  fill(element, filters.element, shown);
  function search(/** @type {string} */ q) {
    typed = q;
    clearTimeout(timer);
    const own = (timer = setTimeout(async () => {
      const found = q.trim() && (await results({ q, ...filters.values() }).catch((error) => note(explain(error))));
      if (own === timer) fill(shown, found);
    }, TYPING_PAUSE_MS));
  }
  return search;
}

/** @param {Record<string, string>} parameters */
async function results(parameters) {
  const query = new URLSearchParams(parameters);
  const list = make("ul", "rows");
  const readPage = async () => {
    /** @type {{results: Hit[], next: string | null}} */
    const { results, next } = await engine.call("GET", `search?${query}`);
    list.append(...results.map(row));
    more.hidden = !next;
    query.set("cursor", next ?? "");
  };
  const more = button(gettext("Show more"), readPage);
  await readPage();
  if (!list.children.length) return note(gettext("I found nothing with those words."));
  return make("div", {}, list, make("div", "buttons", more));
}

/** @param {Hit} hit */
function row(hit) {
  // The engine escapes the snippet, and adds only <mark>.
  const snippet = make(hit.in_title ? "span" : "p", { innerHTML: hit.snippet_html });
  const { project_id } = hit;
  if (project_id) return make("li", {}, onTap(make("button", "excerpt", make("span", {}, hit.title), snippet), () => openProjectFiles(project_id)));
  const title = hit.superseded ? `${titleOf(hit)} · ${gettext("Another version")}` : titleOf(hit);
  return excerpt({ ...hit, title: hit.in_title ? snippet : title }, !hit.in_title && snippet);
}

/** @param {string} text */
const note = (text) => make("p", { className: "aside nothing", role: "alert" }, text);
