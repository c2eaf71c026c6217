// This phone's notifications. It loads after the first screen.

import { Notifications } from "../shared/push.js";
import { engine } from "./session.js";

/** The choice is the phone's, and so outlasts pairing again. */
export const notifications = new Notifications(
  "phone",
  (...request) => engine.call(...request),
  () => navigator.serviceWorker.ready,
);
