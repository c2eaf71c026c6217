// This browser's notifications: renews its subscription at each page load, and follows a tap on one.

import { Notifications } from "../shared/push.js";
import { ask, decode } from "./engine.js";
import { WORKER_SCOPE } from "./unseen.js";

export const notifications = new Notifications(document.body.dataset.account ?? "", call, worker);

/** @type {import("../shared/push.js").Call} */
async function call(method, path, payload) {
  const headers = { "Content-Type": "application/json" };
  const body = await ask(`/api/${path}`, { method, headers, body: JSON.stringify(payload) });
  return body && decode(body);
}

/** Its address has no version in it, because a subscription belongs to one registration. */
async function worker() {
  const registration = await navigator.serviceWorker.register(`${WORKER_SCOPE}push-worker.js`, { type: "module" });
  const starting = registration.active ? null : (registration.installing ?? registration.waiting);
  while (starting && !["activated", "redundant"].includes(starting.state)) {
    await new Promise((resolve) => (starting.onstatechange = resolve));
  }
  return registration;
}

navigator.serviceWorker?.addEventListener("message", ({ data }) => data.open && location.assign(data.open));
notifications.renew().catch(console.warn);
