// The chat screen: the hash says which conversation is open, and every change draws it again.

/** @import { Draft, Written } from "./draft.js" */
/** @import { Heading, Pairing } from "./types.js" */
import { newId } from "../shared/ids.js";
import { Conversation } from "./conversation.js";
import { drainNow, send, startDraining } from "./drain-scheduler.js";
import { stayLive } from "./live.js";
import { shares } from "./offline-cache.js";
import { loadProjects } from "./project-list.js";
import { stayNotified } from "./push.js";
import { UUID } from "./outbox/item.js";
import { announce, begin, engine, offlineCache, on, state } from "./session.js";
import { loadHeadings, listedHeadings } from "./conversation-list.js";
import { loadOffers, newHash, startsFor } from "./starts.js";
import { drawUnseen } from "./unseen.js";
import { checkDrafts, drawBanners, watchForBanners } from "./views/banners.js";
import { Composer } from "./views/composer.js";
import { byId, setText } from "./views/dom.js";
import { drawHeadings, titleOf } from "./views/headings.js";
import { connectStanding, drawStanding } from "./views/standing.js";
import { attempt, onTap } from "./views/toast.js";
import { Transcript } from "./views/transcript.js";

/** @type {Conversation} */ let conversation;
/** @type {Transcript} */ let transcript;
/** @type {Composer} */ let composer;
let routing = Promise.resolve();

/** @param {Pairing} pairing */
export async function startApp(pairing) {
  begin(pairing);
  await Promise.all([startDraining(), loadHeadings(), loadProjects(), loadOffers()]);
  transcript = new Transcript();
  composer = new Composer();
  connectButtons();
  stayLive();
  watchForBanners();
  stayNotified();
  on("changed", () => queueMicrotask(draw));
  on("drafts", () => (routing = routing.then(() => composer.open(composer.draft.name))));
  on("forget", () => state.reach === "unpaired" || location.hash === "#settings" || closeSheets());
  document.addEventListener("visibilitychange", draw);

  if (!location.hash) await returnToLastPlace();
  addEventListener("hashchange", () => (routing = routing.then(() => attempt(route))));
  await (routing = attempt(route));
  drainNow();
  navigator.storage?.persist?.().catch(console.warn);
  await attempt(fillDraft);
}

const voice = () => import("./sheets/voice.js");
const destination = () => ({ ...startsFor(conversation, openHeading()), conversation: conversation.id });

/** Add to the draft what was shared, or was being recorded when the app stopped. */
async function fillDraft() {
  if ((await shares.draftKeys()).length) await (await import("./sheets/shared.js")).takeShares(composer);
  if ((await offlineCache.draftKeys()).some((key) => key.startsWith("recording/"))) await (await voice()).recover(composer, destination);
}

/** @type {(target: Conversation, message: Written, draft: Draft) => Promise<void>} */
async function sendTo(target, message, draft) {
  if (target.hasLater) await transcript.toEnd();
  const starts = startsFor(target, openHeading(target));
  await send({ ...message, conversation_id: target.id, starts }, target.turns.length > 0);
  if (draft.name === "new") draft.rename(target.id);
  if (target !== conversation) return;
  history.replaceState(null, "", `#c=${target.id}`);
  offlineCache.saveCopy("place", target.id);
  transcript.toEnd();
}

function closeSheets() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

function connectButtons() {
  onTap(byId("open-drawer"), async () => (await import("./sheets/drawer.js")).openDrawer(conversation.id));
  onTap(byId("options"), async () => (await import("./sheets/options.js")).openOptions(openHeading()));
  connectStanding();
  onTap(byId("record"), async () => (await voice()).record(composer, destination));
  onTap(byId("stop"), async () => {
    conversation.take(await engine.call("POST", `turns/${conversation.current?.request_id}/cancel`));
  });
}

async function route() {
  const hash = new URLSearchParams(location.hash.slice(1));
  const named = hash.get("c")?.toLowerCase() ?? "";
  const id = UUID.test(named) ? named : null;
  closeSheets();
  if (hash.has("settings")) {
    if (!conversation) await open(await lastPlace());
    const back = composer.draft.name === "new" ? newHash(conversation.starts) : `#c=${conversation.id}`;
    return (await import("./sheets/settings.js")).openSettings(back);
  }
  const starts = hash.has("new") ? Object.fromEntries([...hash].filter(([, value]) => value)) : {};
  if (!conversation || (id ?? "new") !== composer.draft.name) await open(id, starts);
  else if (!id) {
    conversation.starts = starts;
    notePlace(id);
  }
  if (hash.has("share-failed")) (await import("./sheets/shared.js")).sayShareFailed();
  const seq = Number(hash.get("turn"));
  if (seq) {
    history.replaceState(null, "", `#c=${id}`);
    await transcript.reveal(seq);
  }
}

async function open(/** @type {string | null} */ id, starts = {}) {
  const opened = Object.assign(new Conversation(id ?? newId(), !id), { starts });
  await opened.open();
  await composer.open(id ?? "new", (message, draft) => sendTo(opened, message, draft));
  if (conversation?.status === "deleted") checkDrafts();
  conversation?.close();
  conversation = opened;
  byId("chat").hidden = false;
  transcript.show(opened);
  notePlace(id);
  if (state.reach === "connected") opened.refresh();
}

/** @param {string | null} id */
function notePlace(id) {
  announce("changed");
  offlineCache.saveCopy("place", id ?? { blank: conversation.id, starts: conversation.starts });
}

/** A new conversation's draft comes back with the options that it was written under. */
async function returnToLastPlace() {
  const [id, place] = await Promise.all([lastPlace(), offlineCache.copy("place")]);
  if (id) history.replaceState(null, "", `#c=${id}`);
  else if (Object.keys(place?.starts ?? {}).length) history.replaceState(null, "", newHash(place.starts));
}

/**
 * The system stops an app without asking, even just after a conversation's first Send, so it opens where it was left.
 * @returns {Promise<string | null>}
 */
async function lastPlace() {
  const place = await offlineCache.copy("place");
  if (!place?.blank) return place;
  const begun = listedHeadings().some(({ id }) => id === place.blank) || (await offlineCache.copy(place.blank))?.length;
  return begun ? place.blank : null;
}

/** @returns {Heading} */
function openHeading({ id, heading } = conversation) {
  return listedHeadings().find((each) => each.id === id) ?? heading ?? { id, title: "", updated_at: "" };
}

function draw() {
  if (!conversation) return;
  const fresh = conversation.isBlank;
  setText(byId("title"), fresh ? gettext("Pippa") : titleOf(openHeading()));
  byId("options").hidden = fresh || conversation.status === "deleted";
  byId("greeting").hidden = !fresh;
  byId("stop").hidden = !conversation.current;
  drawHeadings(byId("recent"), fresh ? listedHeadings().slice(0, 4) : []);
  drawBanners();
  drawStanding(conversation, openHeading());
  transcript.draw();
  drawUnseen(conversation, openHeading());
}
