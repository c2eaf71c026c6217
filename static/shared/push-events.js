// What a service worker does with notifications: shows a push, follows a tap, and closes those that have been seen.

/** @import { PushScope } from "./worker-types.js" */

const ICON = new URL("../go/icon.png", import.meta.url).pathname;
const scope = /** @type {PushScope} */ (/** @type {unknown} */ (self));
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @param {string} home The page to open for a push that names none. */
export function receivePushes(home) {
  scope.addEventListener("push", (event) => event.waitUntil(enqueue(() => show(read(event.data), home))));
  scope.addEventListener("message", (event) => {
    const unseenIds = event.data?.unseenIds;
    if (unseenIds) event.waitUntil(enqueue(() => closeAllBut(unseenIds)));
  });
  scope.addEventListener("notificationclick", (event) => {
    event.notification.close();
    event.waitUntil(open(new URL(event.notification.data?.url ?? home, location.origin)));
  });
}

/**
 * Run one at a time. If its notifications are listed while one is being shown, Chromium forgets that one:
 * it stays on the screen, and no script can reach it again.
 * @param {() => Promise<void>} work
 */
function enqueue(work) {
  return (queue = queue.then(work, work));
}

/** @param {{json(): any} | null} data */
function read(data) {
  try {
    return data?.json() ?? {};
  } catch {
    return {};
  }
}

/**
 * Every push shows something, even with the app in view: iOS ends a subscription after three that do not.
 * @type {(push: Record<string, any>, home: string) => Promise<void>}
 */
async function show({ title, body, language, url, conversation_id, request_id, unseen }, home) {
  // One for each turn, so a push that comes twice is shown once, and an answer replaces its request for consent.
  const replacing = { tag: request_id ?? "pippa", renotify: true };
  const data = { url: url ?? home, conversation_id };
  await scope.registration.showNotification(title || "Pippa", { body, lang: language, icon: ICON, data, ...replacing });
  if (Number.isInteger(unseen)) await navigator.setAppBadge?.(unseen).catch(() => {});
}

/** @param {string[]} conversationIds */
async function closeAllBut(conversationIds) {
  for (const notification of await scope.registration.getNotifications()) {
    const id = notification.data?.conversation_id;
    if (id && !conversationIds.includes(id)) notification.close();
  }
}

/** @param {URL} url */
async function open(url) {
  if (url.origin !== location.origin) return;
  const windows = await scope.clients.matchAll({ type: "window", includeUncontrolled: true });
  const there = windows.find((each) => new URL(each.url).pathname === url.pathname);
  if (!there) return void (await scope.clients.openWindow(url.href));
  // A worker can navigate only the pages that it controls.
  there.postMessage({ open: url.href });
  await there.focus();
}
