// Redraws one part of a page whenever anything changes, but never under a dialog or a request.

import { find, onHtmx } from "./dom.js";
import { onChange } from "./live.js";

/**
 * Keep an element up to date, and return the function that redraws it at once.
 * @param {string} id The page also has `#ID-refresher`, which fetches the element on `refresh`.
 */
export function keepFresh(id) {
  let stale = false;

  function refresh() {
    stale = false;
    htmx.trigger(find(`#${id}-refresher`), "refresh");
  }

  onChange(refresh);
  // Both are deferred, so that a confirmed request has begun and a finished one has ended.
  document.addEventListener("close", () => setTimeout(() => stale && refresh()), { capture: true });
  onHtmx("afterRequest", ({ requestConfig }) => requestConfig.verb === "post" && setTimeout(refresh));

  onHtmx("beforeSwap", ({ target }, event) => {
    if (target.id !== id) return;
    // A dialog or a request needs the button that it came from to stay in the page.
    if (document.querySelector(`dialog[open], #${id} button.htmx-request`)) {
      stale = true;
      event.preventDefault();
    } else if (target.contains(document.activeElement)) {
      // A row that has gone takes the focused button with it.
      setTimeout(() => document.activeElement === document.body && find(`#${id}`).focus({ preventScroll: true }));
    }
  });
  return refresh;
}
