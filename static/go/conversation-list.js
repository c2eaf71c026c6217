// The list of conversations: the engine's latest, and those that so far exist only in the outbox.

/** @import { Heading, Starts, Turn } from "./types.js" */
import { closeNotifications } from "../shared/unseen.js";
import { announce, engine, offlineCache, on, state } from "./session.js";

export const LIST_SIZE = 50;
const TEMPORARY_MS = 24 * 60 * 60_000;

/** @type {Heading[]} */
let headings = [];

export async function loadHeadings() {
  headings = (await offlineCache.copy("headings")) ?? [];
  on("stale", () => refresh().catch(() => {}));
  on("forget", () => (headings = []));
  on("forget", () => closeNotifications([], location.pathname));
  on("conversation", putHeading);
  on("acknowledged", (/** @type {Turn} */ turn) => {
    const { starts } = state.outbox.items.find((item) => item.request_id === turn.request_id) ?? {};
    if (!isListed(turn.conversation_id)) putHeading(headingOf({ ...turn, starts }, turn.created_at));
  });
  dropExpired();
  setInterval(() => state.reach === "connected" || dropExpired(), 60_000);
  on("turn", ({ status, conversation_id }) => status === "erased" && offlineCache.saveCopy(conversation_id, null));
}

export const isListed = (/** @type {string} */ id) => headings.some((heading) => heading.id === id);

/** Latest first. */
export function listedHeadings() {
  const all = new Map(headings.map((heading) => [heading.id, heading]));
  for (const item of state.outbox.items) {
    const heading = all.get(item.conversation_id) ?? headingOf(item, item.written_at);
    all.set(heading.id, { ...heading, updated_at: item.written_at });
  }
  return [...all.values()].sort(latestFirst);
}

/** @param {Heading} heading */
export function putHeading(heading) {
  const leaves = heading.deleted || heading.archived || heading.superseded;
  const others = headings.filter((each) => (leaves ? each.id !== heading.id : rowOf(each) !== rowOf(heading)));
  const known = listedHeadings().find(({ id }) => id === heading.id);
  // The first message stands in until the engine has a title. One that was cleared must not come back.
  const standIn = !heading.title && known?.standIn && { title: known.title, standIn: true };
  replace(leaves ? others : [{ ...heading, ...standIn }, ...others]);
}

/** The engine erases a temporary conversation on time, whether or not this phone hears of it. */
function dropExpired() {
  const expired = headings.filter((each) => each.temporary && Date.now() - Date.parse(each.updated_at) > TEMPORARY_MS);
  for (const heading of expired) announce("conversation", { ...heading, deleted: true });
}

async function refresh() {
  replace((await engine.call("GET", `conversations?superseded=false&limit=${LIST_SIZE}`)).results);
}

/** @param {Heading[]} next */
function replace(next) {
  const before = headings;
  headings = next.sort(latestFirst).slice(0, LIST_SIZE);
  // What has left the list may have been deleted, so its words leave the phone too.
  for (const { id } of before) if (!isListed(id)) offlineCache.saveCopy(id, null);
  offlineCache.saveCopy("headings", headings);
  closeNotifications(headings.flatMap(({ id, unseen }) => (unseen ? id : [])), location.pathname);
  announce("changed");
}

/** @type {(message: Pick<Turn, "conversation_id" | "text" | "attachments"> & {starts?: Starts}, updated_at: string) => Heading} */
function headingOf({ conversation_id, text, attachments, starts }, updated_at) {
  const title = text.trim().slice(0, 80) || attachments[0]?.name;
  return { ...starts, id: conversation_id, title, standIn: true, updated_at };
}

/** The versions of an edited conversation share one. */
export const rowOf = (/** @type {Heading} */ { id, version_of }) => version_of ?? id;

/** @type {(a: Heading, b: Heading) => number} */
const latestFirst = (a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at);
