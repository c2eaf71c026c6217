// The Reminders page: keeps the list up to date.

import { find, onHtmx } from "../desktop/dom.js";
import { onChange } from "../desktop/live.js";
import "../desktop/offer.js";

let stale = false;

function refresh() {
  stale = false;
  htmx.trigger(find("#reminders-refresher"), "refresh");
}

onChange(refresh);
// Both are deferred, so that a confirmed request has begun and a finished one has ended.
document.addEventListener("close", () => setTimeout(() => stale && refresh()), { capture: true });
onHtmx("afterRequest", ({ requestConfig }) => requestConfig.verb === "post" && setTimeout(refresh));

onHtmx("beforeSwap", ({ target }, event) => {
  if (target.id !== "reminders") return;
  // A dialog or a request needs the button that it came from to stay in the page.
  if (document.querySelector("dialog[open], #reminders button.htmx-request")) {
    stale = true;
    event.preventDefault();
  } else if (target.contains(document.activeElement)) {
    // An ended reminder takes the focused button with it.
    setTimeout(() => document.activeElement === document.body && find("#reminders").focus({ preventScroll: true }));
  }
});
