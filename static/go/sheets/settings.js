// Settings: the outbox's health, what this browser can do, and the pairing.

import { CACHED_CONVERSATIONS, CACHED_TURNS, savePairing } from "../offline-cache.js";
import { engine, offlineCache, on, pairing } from "../session.js";
import { fill, make } from "../views/dom.js";
import { drawDamagedCopies } from "./damaged.js";
import { drawHealth } from "./health.js";
import { drawNotifications } from "./notifications.js";
import { Sheet, ask, facts, rows } from "./sheet.js";

/** @param {string} back The hash to show afterwards. */
export async function openSettings(back) {
  const [health, damaged, offline, device] = [make("section"), make("section"), make("section"), make("section")];
  const notifications = make("section");
  const sheet = new Sheet(gettext("Settings"), [health, damaged, notifications, offline, device], { tall: true });
  sheet.signal.onabort = () => {
    if (location.hash === "#settings" && !document.querySelector("dialog[open]")) history.replaceState(null, "", back);
  };
  // Of a store that cannot be read, its health says enough.
  const drawOutbox = () => Promise.all([drawHealth(health), drawDamagedCopies(damaged).catch(console.warn)]);
  on("changed", drawOutbox, sheet.signal);
  drawNotifications(notifications);
  drawDevice(device);
  await Promise.all([drawOutbox(), drawOffline(offline)]);
}

/** @param {Element} section */
async function drawOffline(section) {
  const yesOrNo = (/** @type {unknown} */ fact) => (fact ? gettext("Yes") : gettext("No"));
  const registration = await navigator.serviceWorker?.getRegistration();
  const persisted = await navigator.storage?.persisted();
  const installed = matchMedia("(display-mode: standalone)").matches;
  const keeps = gettext("I keep the last %(turns)s turns of the %(conversations)s conversations you opened last.");
  const https = gettext(
    "This address is plain http. Sending and the outbox work. With HTTPS the app would also open with no network, send in the background, and be installable. Send what is waiting before you change the address.",
  );
  const install = gettext("Add Pippa to your Home Screen, and the phone is less likely to clear what she stores.");
  fill(
    section,
    make("h3", {}, gettext("Without a network")),
    facts([
      [gettext("Opens offline"), yesOrNo(registration?.active)],
      [gettext("Sends while closed"), yesOrNo(registration?.sync)],
      [gettext("Storage is protected"), yesOrNo(persisted)],
    ]),
    !isSecureContext && make("div", "card", make("p", {}, https)),
    isSecureContext && !installed && !persisted && make("p", "aside", install),
    make("p", "aside", interpolate(keeps, { turns: CACHED_TURNS, conversations: CACHED_CONVERSATIONS }, true)),
  );
}

/** @param {Element} section */
function drawDevice(section) {
  fill(
    section,
    make("h3", {}, gettext("This phone")),
    facts([[gettext("Address"), location.host]]),
    rows([
      { icon: "settings", label: gettext("Account"), detail: pairing.account_name, act: () => open("/settings/") },
      { icon: "phone", label: gettext("Rename this phone"), detail: pairing.name, act: () => rename(section) },
      { icon: "plus", label: gettext("Pair another app or device"), act: offerCode },
      { icon: "leave", label: gettext("Unpair this phone"), danger: true, act: unpair },
    ]),
  );
}

/** @param {Element} section */
function rename(section) {
  const field = make("input", { value: pairing.name, required: true, maxLength: 100, ariaLabel: gettext("Name") });
  ask(gettext("Rename this phone"), {
    field,
    verb: gettext("Save"),
    async act() {
      const { name } = await engine.call("PATCH", "devices/self", { name: field.value });
      await savePairing(Object.assign(pairing, { name }));
      drawDevice(section);
    },
  });
}

/** An app on an iPhone's Home Screen does not share Safari's storage, so Safari hands it a code. */
async function offerCode() {
  const { code } = await engine.call("POST", "pairing-codes");
  new Sheet(gettext("Pairing code"), [
    make("p", "pairing-code", code),
    make("p", "aside", gettext("Type it into Pippa Go on your Home Screen, or on another device. It works once, for ten minutes.")),
  ]);
}

function unpair() {
  ask(gettext("Unpair this phone?"), {
    note: gettext(
      "Your conversations stay with Pippa. Drafts are deleted. Unsent messages stay here, and go once you pair to this account again.",
    ),
    verb: gettext("Unpair"),
    danger: true,
    async act() {
      await engine.call("DELETE", "devices/self").catch((failure) => {
        if (failure.status !== 401) throw failure;
      });
      await offlineCache.forgetDrafts();
      await offlineCache.forgetCopies();
      await savePairing(null);
      new BroadcastChannel("pippa-pairing").postMessage(null);
      location.replace(location.pathname);
    },
  });
}
