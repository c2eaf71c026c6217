// The switch for this browser's notifications.

import { find } from "../desktop/dom.js";
import { Refused } from "../desktop/engine.js";
import { notifications } from "../desktop/notifications.js";
import { connectSwitch } from "../shared/push-switch.js";

connectSwitch(
  notifications,
  {
    on: find("#push-on"),
    showText: find("#push-text"),
    test: find("#push-test"),
    options: find("#push-options"),
    note: find("#push-note"),
  },
  (error) => (error instanceof Refused ? error.message : gettext("That didn't work. Please try again.")),
);
