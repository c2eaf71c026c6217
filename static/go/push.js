// Follows a tap on a notification, and sends the engine this phone's subscription at each launch.

import { on } from "./session.js";

export function stayNotified() {
  navigator.serviceWorker?.addEventListener("message", ({ data }) => data.open && (location.hash = new URL(data.open).hash || location.hash));
  let renewed = false;
  // An installed app is rarely started afresh, so each return to it counts as a launch.
  document.addEventListener("visibilitychange", () => document.hidden && (renewed = false));
  on("identified", async () => {
    if (renewed || document.hidden) return;
    renewed = true;
    try {
      if (localStorage.getItem("pippa-push:phone")) await (await import("./notifications.js")).notifications.renew();
    } catch {
      renewed = false;
    }
  });
}
