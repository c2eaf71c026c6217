// Counts the conversations that have something unseen, and reports what this tab has shown.

import { closeNotifications, showCount } from "../shared/unseen.js";
import { askJson } from "./engine.js";

/** Where the worker that receives pushes is registered. */
export const WORKER_SCOPE = "/static/desktop/";

/** @type {Set<string> | undefined} */
let unseen;
/** The conversation whose newest turns this tab has drawn. */
let drawn = "";

/** @param {string[]} ids */
export function setUnseen(ids) {
  const changed = unseen?.size !== ids.length || ids.some((id) => !unseen?.has(id));
  unseen = new Set(ids);
  draw();
  if (changed) closeNotifications(ids, WORKER_SCOPE);
}

/** @param {Record<string, any>} conversation As the API describes it. */
export function noteConversation({ id, unseen: marked, archived, deleted, superseded }) {
  if (!unseen) return;
  const others = [...unseen].filter((each) => each !== id);
  setUnseen(marked && !archived && !deleted && !superseded ? [id, ...others] : others);
}

/** @param {string} conversationId Empty if the tab is not at the end of one. */
export function noteDrawn(conversationId) {
  drawn = conversationId;
  draw();
}

/** @param {string} requestId */
export function reportSeen(requestId) {
  // If this is lost, the mark is still there at the next change, and it is sent again.
  if (!document.hidden) askJson("POST", `/api/turns/${requestId}/seen`, {}).catch(() => {});
}

function draw() {
  // What arrives in view is marked only until it is reported, and should not flash in the title.
  showCount([...(unseen ?? [])].filter((id) => document.hidden || id !== drawn).length);
}

document.addEventListener("visibilitychange", draw);
