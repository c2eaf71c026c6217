// The paired phone: who it is, its stores, and what every part of the app knows about them.

/** @import { Item, Pairing, Seal } from "./types.js" */
import { OfflineCache } from "./offline-cache.js";
import { Engine } from "./outbox/engine.js";
import { ownerOf } from "./outbox/item.js";
import { Store } from "./outbox/store.js";

/** @type {Pairing} */ export let pairing;
/** @type {Engine} */ export let engine;
/** @type {Store} */ export let store;
/** @type {OfflineCache} */ export let offlineCache;

export const state = {
  /** @type {"unknown" | "connected" | "away" | "unpaired"} */
  reach: "unknown",
  /** The account's event stream is open. */
  live: false,
  /** The outbox could not be read at the last try. */
  storageLost: false,
  outbox: /** @type {{items: Item[], seal?: Seal, resetNotice: boolean}} */ ({ items: [], resetNotice: false }),
};

/** @param {Pairing} paired */
export function begin(paired) {
  pairing = paired;
  engine = new Engine(paired.token);
  store = new Store(ownerOf(paired));
  offlineCache = new OfflineCache(ownerOf(paired));
}

/**
 * `changed`: draw again. `identified`: the engine answered. `stale`: read from it again. `restored`: its log
 * was replaced. `forget`: drop all that was read from it. `drafts`: stored drafts were moved.
 * `memory`: facts or their settings were changed here; `reminders` likewise. `acknowledged` carries a turn; `turn` and `conversation` carry the account's events.
 * @typedef {"changed" | "identified" | "stale" | "restored" | "forget" | "drafts" | "memory" | "reminders" | "acknowledged" | "turn" | "conversation"} News
 */
const news = new EventTarget();

/** @type {(name: News, detail?: unknown) => void} */
export const announce = (name, detail) => news.dispatchEvent(new CustomEvent(name, { detail }));

/** @type {(name: News, listener: (detail: any) => unknown, signal?: AbortSignal) => void} */
export const on = (name, listener, signal) =>
  news.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
