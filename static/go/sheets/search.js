/** @import { Hit } from "../types.js" */
import { engine } from "../session.js";
import { fill, make } from "../views/dom.js";
import { titleOf } from "../views/headings.js";
import { explain } from "../views/toast.js";
import { excerpt } from "./excerpt.js";

const TYPING_PAUSE_MS = 250;

/**
 * A function to call at every keystroke. It fills `element` with the results for the latest words only.
 * @param {Element} element
 */
export function searchInto(element) {
  let timer = 0;
  return (/** @type {string} */ words) => {
    clearTimeout(timer);
    const own = (timer = setTimeout(async () => {
      const found = words.trim() && (await results(words).catch((error) => note(explain(error))));
      if (own === timer) fill(element, found);
    }, TYPING_PAUSE_MS));
  };
}

/** @param {string} q */
async function results(q) {
  /** @type {{results: Hit[]}} */
  const { results } = await engine.call("GET", `search?${new URLSearchParams({ q })}`);
  if (!results.length) return note(gettext("I found nothing with those words."));
  // The engine escapes the snippet, and adds only <mark>.
  const row = (/** @type {Hit} */ hit) => excerpt({ ...hit, title: titleOf(hit) }, make("p", { innerHTML: hit.snippet_html }));
  return make("ul", "rows", ...results.map(row));
}

/** @param {string} text */
const note = (text) => make("p", { className: "aside nothing", role: "alert" }, text);
