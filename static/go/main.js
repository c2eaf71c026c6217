// The entry point: starts the chat or the pairing screen.

import { startApp } from "./app.js";
import { loadPairing } from "./offline-cache.js";
import { stayUpToDate } from "./updates.js";
import { inUse } from "./views/composer.js";
import { byId, make } from "./views/dom.js";
import { explain, needsReload, reloadButton } from "./views/toast.js";
import { fitViewport } from "./views/viewport.js";

const pairingCode = () => new URLSearchParams(location.hash.slice(1)).get("pair");

async function launch() {
  const former = await loadPairing();
  const code = pairingCode();
  const pairing = former && code === null ? former : await (await import("./pairing.js")).pair(code ?? "", former);
  // All tabs use one account, so the others reload when one is paired anew.
  const tabs = new BroadcastChannel("pippa-pairing");
  tabs.postMessage(pairing.id);
  tabs.onmessage = ({ data }) => data === pairing.id || location.reload();
  await startApp(pairing);
}

/** @param {unknown} error */
function giveUp(error) {
  byId("chat").hidden = true;
  const reason = needsReload(error) ? gettext("This phone's storage isn't answering.") : explain(error);
  document.body.append(make("main", {}, make("div", "welcome", make("p", { role: "alert" }, reason), reloadButton())));
}

fitViewport();
addEventListener("hashchange", (event) => {
  if (pairingCode() === null) return;
  // The chat would take the link for a new conversation, and forget where it was.
  event.stopImmediatePropagation();
  location.reload();
});
launch()
  .catch(giveUp)
  .then(() => stayUpToDate(inUse));
