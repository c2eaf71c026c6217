// Signing out clears every tab of the account, and all that they have stored in the browser.

import { closeNotifications } from "../shared/unseen.js";
import { confirm } from "./confirm.js";
import { find } from "./dom.js";
import { ask, report } from "./engine.js";
import { fileStore } from "./file-store.js";
import { eraseRecords } from "./storage.js";
import { WORKER_SCOPE } from "./unseen.js";
import { anyUnsent } from "./unsent.js";

const form = /** @type {HTMLFormElement} */ (find("#sign-out"));
const otherTabs = new BroadcastChannel(`pippa-sign-out:${document.body.dataset.account}`);

async function signOut() {
  await ask(form.action, { method: "POST" });
  otherTabs.postMessage(null);
  await leave();
}

async function leave() {
  document.body.hidden = true;
  eraseRecords();
  await Promise.all([fileStore.clear(), closeNotifications([], WORKER_SCOPE)]);
  location.replace(form.dataset.next ?? "/");
}

otherTabs.onmessage = leave;
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!anyUnsent() || (await confirm(form.dataset.question ?? "", form.dataset))) signOut().catch(report);
});
