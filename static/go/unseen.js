// Counts the conversations that have something unseen, and reports what this screen has shown.

/** @import { Conversation } from "./conversation.js" */
/** @import { Heading } from "./types.js" */
import { showCount } from "../shared/unseen.js";
import { listedHeadings, putHeading } from "./conversation-list.js";
import { engine, state } from "./session.js";
import { byId } from "./views/dom.js";

/** @type {unknown[]} What was on the screen at the last report. */
let reported = [];
/** @type {string | undefined} The turn whose answer was being written at the last draw. */
let awaited;

/** @type {(conversation: Conversation, heading: Heading) => void} */
export function drawUnseen(conversation, heading) {
  const inView = !document.hidden && !conversation.hasLater;
  // What arrives in view is marked only until it is reported, and should not flash in the title.
  const ids = listedHeadings().flatMap(({ id, unseen }) => (unseen && !(inView && id === conversation.id) ? id : []));
  showCount(ids.length);
  byId("open-drawer").classList.toggle("has-unseen", ids.length > 0);
  byId("open-drawer").ariaDescription = ids.length ? gettext("Something new") : null;
  if (inView) report(conversation, heading);
}

/** @type {(conversation: Conversation, heading: Heading) => void} */
function report({ turns, current }, heading) {
  // Behind a proxy that buffers the account's events, the mark itself would come too late to hold a push back.
  const justEnded = awaited !== current?.request_id && turns.some(({ request_id }) => request_id === awaited);
  awaited = current?.request_id;
  const last = turns.at(-1);
  const changed = reported[0] !== turns || reported[1] !== heading;
  if (!last || !changed || state.reach !== "connected" || !(heading.unseen || (justEnded && !state.live))) return;
  reported = [turns, heading];
  engine.call("POST", `turns/${last.request_id}/seen`).then(
    (seen) => state.live || seen.unseen || putHeading(seen),
    () => (reported = []),
  );
}
