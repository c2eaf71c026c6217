// The switch for notifications, as both surfaces work it. Each draws its own elements.

/** @import { Notifications } from "./push.js" */
import { Unavailable, obstacle } from "./push.js";

/**
 * @typedef {object} Parts
 * @property {HTMLInputElement} on
 * @property {HTMLInputElement} showText
 * @property {HTMLElement} test A button.
 * @property {HTMLElement} options What is out of sight while they are off.
 * @property {HTMLElement} note A live region.
 */

/** @type {(notifications: Notifications, parts: Parts, explain: (error: unknown) => string) => void} */
export function connectSwitch(notifications, { on, showText, test, options, note }, explain) {
  let busy = false;
  const draw = (message = "") => {
    const { choice } = notifications;
    on.checked = Boolean(choice);
    // One that is only blocked stays within reach, for when it has been allowed.
    on.disabled = !isSecureContext || !("PushManager" in window);
    showText.checked = choice?.show_text ?? true;
    options.hidden = !choice;
    note.textContent = message || obstacle();
  };
  const attempt = async (/** @type {() => Promise<void>} */ action, done = "") => {
    if (busy) return;
    busy = true;
    const failed = (/** @type {unknown} */ error) => (error instanceof Unavailable ? error.message : explain(error));
    draw(await action().then(() => done, failed));
    busy = false;
  };
  on.onchange = () => attempt(() => (on.checked ? notifications.turnOn() : notifications.turnOff()));
  showText.onchange = () => attempt(() => notifications.turnOn(showText.checked));
  test.onclick = () => attempt(() => notifications.sendTest(), gettext("A test is on its way."));
  draw();
}
