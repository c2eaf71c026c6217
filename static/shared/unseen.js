// Shows how many conversations have something unseen, in the tab's title and on the app's badge.

let title = document.title;
let count = 0;

/** @param {string} text The title without its count. */
export function setTitle(text) {
  title = text;
  document.title = count ? `(${count}) ${title}` : title;
}

/** @param {number} unseen */
export function showCount(unseen) {
  if (unseen !== count) setBadge(unseen);
  count = unseen;
  setTitle(title);
}

/**
 * Take back what pushes have shown of all but these conversations. A push also sets the badge.
 * @type {(unseenIds: string[], workerScope: string) => Promise<void>}
 */
export async function closeNotifications(unseenIds, workerScope) {
  setBadge(count);
  if (window.Notification?.permission !== "granted") return;
  const registration = await navigator.serviceWorker?.getRegistration(workerScope).catch(() => undefined);
  // Only the worker knows whether one is being shown at this moment.
  registration?.active?.postMessage({ unseenIds });
}

/** Browsers refuse where the app is not installed, or may not notify. */
const setBadge = (/** @type {number} */ unseen) => navigator.setAppBadge?.(unseen).catch(() => {});

// A push that was on its way while its turn was being read leaves a count that is too high.
document.addEventListener("visibilitychange", () => document.hidden && setBadge(count));
