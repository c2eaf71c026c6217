// The chat page: connects the open conversation to the composer, the sidebar and the engine's events.

import { copyText } from "../shared/copy.js";
import { isComposing } from "../shared/enter.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { openDialog, sourceOf } from "./dialogs.js";
import { find, findAll, onClick, onHtmx } from "./dom.js";
import { Draft } from "./draft.js";
import { fileStore } from "./file-store.js";
import { announceChange, onChange } from "./live.js";
import "./models.js";
import { markCurrent } from "./sidebar.js";
import { dress } from "./turn.js";
import { discardUnsent } from "./unsent.js";

let root = find("#conversation");
let conversation = openConversation();

const composer = new Composer(conversation, (conversationId) => {
  conversation.id = conversationId;
  history.replaceState({ htmx: true }, "", `/c/${conversationId}`);
  markCurrent();
  announceChange(conversationId);
});

// Whoever went to a date reads on from there.
if (new URLSearchParams(location.search).has("date")) {
  for (const turn of findAll(".sought")) Object.assign(turn, { tabIndex: -1 }).focus({ preventScroll: true });
}

function openConversation() {
  return new Conversation(root, () => {
    // Deferred, since a conversation first reports from its constructor.
    queueMicrotask(() => {
      find("#stop").hidden = !conversation.underWay;
      composer.refresh();
    });
  });
}

onChange((conversationId) => {
  if (!conversationId || conversationId === conversation.id) conversation.sync();
});

document.addEventListener("visibilitychange", () => conversation.reportSeen());

onHtmx("beforeRequest", ({ target, pathInfo }) => {
  if (target === root) composer.expect(new URL(pathInfo.finalRequestPath, location.href));
});

onHtmx("afterSwap", ({ elt }) => {
  if (!root.isConnected) {
    conversation.close();
    root = find("#conversation");
    conversation = openConversation();
    const pagerButton = findAll(".pager :focus", root)[0];
    composer.open(conversation);
    pagerButton?.focus({ preventScroll: true });
    // Events that came while it was loading went to the previous conversation.
    conversation.sync();
  } else if (elt.matches(".answer")) {
    dress(elt);
    conversation.offerRetries();
  }
});

onHtmx("afterRequest", ({ successful, requestConfig, target, xhr }) => {
  if (target === root) composer.stopExpecting();
  if (!successful || requestConfig.verb !== "post") return;
  if (xhr.responseURL.endsWith("/delete")) {
    Draft.of(conversation.id).discard();
    discardUnsent(conversation.id);
  }
  if (!xhr.getResponseHeader("HX-Redirect")) announceChange();
});

// These buttons go once they have done their work, and the focus would be lost.
onClick("[data-once]", () => find("#text").focus());

onClick("#stop", () => {
  conversation.stop();
  find("#text").focus();
});

const voice = () => import("./voice.js");
onClick("#record", async () => (await voice()).record(composer));
onClick("[data-read-aloud]", async (button) => (await voice()).readAloud(find(".prose", button.closest(".answer") ?? root)));
fileStore.keysUnder("recording/").then(async (keys) => keys.length && (await voice()).recover(composer));

onClick("[data-copy]", async (button) => {
  await copyText(sourceOf(button));
  const icon = find("use", button);
  const [sprite] = (icon.getAttribute("href") ?? "").split("#");
  icon.setAttribute("href", `${sprite}#check`);
  setTimeout(() => icon.setAttribute("href", `${sprite}#copy`), 1500);
});

document.addEventListener("keydown", (event) => {
  const somethingToClose = document.querySelector("dialog[open], :popover-open, #search:focus");
  if (event.key === "Escape" && !isComposing(event) && !somethingToClose) conversation.stop();
  if (event.key === "/" && (event.ctrlKey || event.metaKey)) openDialog("shortcuts");
});
