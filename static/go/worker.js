// The service worker: it stores one whole release for offline use, drains on Background Sync, and shows pushes.

/** @import { Release, WorkerScope } from "./types.js" */
import { receivePushes } from "../shared/push-events.js";
import { OfflineCache, loadPairing } from "./offline-cache.js";
import { Drain } from "./outbox/drain.js";
import { Engine } from "./outbox/engine.js";
import { ownerOf } from "./outbox/item.js";
import { Store } from "./outbox/store.js";
import { receiveShare } from "./share-target.js";

const PREFIX = "pippa-go-";
const scope = /** @type {WorkerScope} */ (/** @type {unknown} */ (self));

/** @param {Release} release */
export function serve({ version, shell, catalog, files }) {
  const language = new URLSearchParams(location.search).get("language") ?? "en";
  const cacheName = `${PREFIX}${version}-${language}`;
  const paths = [shell, catalog, ...files];

  receivePushes(shell);
  scope.addEventListener("install", (event) => event.waitUntil(install(cacheName, paths, language)));
  scope.addEventListener("activate", (event) => event.waitUntil(takeOver(cacheName)));
  scope.addEventListener("message", () => scope.skipWaiting());
  scope.addEventListener("sync", (event) => event.waitUntil(drain()));
  scope.addEventListener("fetch", (event) => {
    const { pathname, origin } = new URL(event.request.url);
    if (origin !== location.origin) return;
    if (pathname === `${shell}share`) return event.respondWith(receiveShare(event.request, shell));
    if (!paths.includes(pathname)) return;
    const stored = caches.match(pathname, { cacheName, ignoreVary: true });
    event.respondWith(stored.then((response) => response ?? fetch(event.request)));
  });
}

/** @type {(cacheName: string, paths: string[], language: string) => Promise<void>} */
async function install(cacheName, paths, language) {
  const headers = { "Accept-Language": language };
  const responses = await Promise.all(
    paths.map(async (path) => {
      const response = await fetch(path, { cache: "no-cache", redirect: "error", headers });
      // A captive portal answers 200 with a page, which must not be stored as a script.
      const isPage = Boolean(response.headers.get("Content-Type")?.startsWith("text/html"));
      if (!response.ok || isPage !== path.endsWith("/")) throw new Error(`${path} did not arrive`);
      return new Response(await response.blob(), response);
    }),
  );
  const cache = await caches.open(cacheName);
  await Promise.all(paths.map((path, index) => cache.put(path, responses[index])));
}

/** @param {string} cacheName */
async function takeOver(cacheName) {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== cacheName) await caches.delete(name);
  }
  await scope.clients.claim();
}

async function drain() {
  const pairing = await loadPairing();
  if (!pairing) return;
  const [store, offlineCache] = [new Store(ownerOf(pairing)), new OfflineCache(ownerOf(pairing))];
  const outbox = new Drain(store, new Engine(pairing.token), {
    acknowledged: (turn) => offlineCache.saveTurn(turn),
    unpaired: () => offlineCache.forgetTurns(),
  });
  await outbox.pass();
  const { counts } = await store.health();
  // Failing is how a sync asks the browser for another try.
  if (counts.queued || counts.syncing || outbox.reportIsStale) throw new Error("There is more to send");
}
