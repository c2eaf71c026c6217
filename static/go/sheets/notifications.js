// The switch for this phone's notifications, in Settings.

import { connectSwitch } from "../../shared/push-switch.js";
import { notifications } from "../notifications.js";
import { fill, make } from "../views/dom.js";
import { explain } from "../views/toast.js";

/** @param {Element} section */
export function drawNotifications(section) {
  const when = gettext("For reminders, requests for consent, and answers that no screen was watching.");
  const never = gettext("On the lock screen too. A private or kept-apart conversation never shows its words or its title.");
  const on = make("input", { type: "checkbox", role: "switch", ariaDescription: when });
  const showText = make("input", { type: "checkbox", ariaDescription: never });
  const test = make("button", { type: "button", className: "pill" }, gettext("Send a test"));
  const options = make("div", {}, make("label", "switch", showText, gettext("Show what she says")), make("p", "aside", never), test);
  const note = make("p", { className: "card push-note", role: "status" });
  fill(
    section,
    make("h3", {}, gettext("Notifications")),
    make("label", "switch", on, gettext("Notify me on this phone")),
    make("p", "aside", when),
    options,
    note,
  );
  connectSwitch(notifications, { on, showText, test, options, note }, explain);
}
