// The entry point of every signed-in page: shortcuts, confirmations, dates and unsent messages.

import { localiseTimes } from "../shared/dates.js";
import { confirm } from "./confirm.js";
import { find, findAll, onClick, onHtmx } from "./dom.js";
import { failure, Refused, report, showBreak, showRefusal } from "./engine.js";
import "./notifications.js";
import { showDrawer } from "./sidebar.js";
import "./sign-out.js";
import "./unsent.js";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `time_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
localiseTimes(document);
onHtmx("load", ({ elt }) => localiseTimes(elt));

onHtmx("sendError", () => showBreak("lost"));
onHtmx("timeout", () => showBreak("lost"));
onHtmx("responseError", async ({ elt, xhr, pathInfo }) => {
  const error = failure(xhr.status, xhr.responseText);
  if (!(error instanceof Refused && error.code === "confirmation_required")) return report(error);
  const wording = { consequence: error.message, verb: gettext("Move it") };
  if (!(await confirm(gettext("Move this private conversation?"), wording))) return;
  htmx.ajax("post", pathInfo.finalRequestPath, { source: elt, values: { confirm: true } });
});
onClick("#refusal button, [hx-post], [hx-get], #sidebar a", () => showRefusal(""));

// `hx-confirm` is the question; `data-consequence` and `data-verb` fill in the rest.
onHtmx("confirm", ({ elt, question, issueRequest }, event) => {
  if (!question) return;
  event.preventDefault();
  confirm(question, elt.dataset).then((confirmed) => confirmed && issueRequest(true));
});

const modifier = /Mac|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";
for (const key of findAll("[data-shortcut]")) key.textContent = `${modifier}+${key.dataset.shortcut}`;

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showDrawer(false);
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  // With a Korean layout the key reports its jamo, so go by where it is on the keyboard.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
  if (letter === "K" && !event.shiftKey) {
    event.preventDefault();
    showDrawer(true);
    find("#search").focus();
  } else if (letter === "O" && event.shiftKey) {
    event.preventDefault();
    find("#new-conversation").click();
  }
});
