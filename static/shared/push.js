// Turns this browser's Web Push subscription on and off, and keeps the engine's copy of it current.

const SUBSCRIPTION = "devices/self/push";

/** @typedef {(method: string, path: string, payload?: object) => Promise<any>} Call */

/** The browser would not subscribe. The message is for a person. */
export class Unavailable extends Error {}

/** Say what would make notifications work here, or nothing if they can. */
export function obstacle() {
  if (!isSecureContext) {
    return gettext("Notifications need HTTPS, and this address is plain http. Open Pippa through Tailscale or another TLS proxy.");
  }
  if (!("PushManager" in window && "Notification" in window && navigator.serviceWorker)) {
    // An iPad calls itself a Mac.
    const apple = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
    return apple
      ? gettext("On an iPhone or iPad, add Pippa Go to the Home Screen from Safari’s Share menu, and turn this on there. It needs iOS 16.4 or later.")
      : gettext("This browser can’t receive notifications. Try another, outside a private window.");
  }
  if (Notification.permission === "denied") {
    return gettext("Notifications from Pippa are blocked. Allow them in the settings of this browser or device, then come back.");
  }
  return "";
}

/** The person's choice is kept in the browser, which may change or drop the subscription itself. */
export class Notifications {
  #name;
  #call;
  #worker;

  /**
   * @param {string} holder Whose choice it is, in a browser that several may use.
   * @param {Call} call
   * @param {() => Promise<ServiceWorkerRegistration>} worker Resolves once the service worker is active.
   */
  constructor(holder, call, worker) {
    this.#name = `pippa-push:${holder}`;
    this.#call = call;
    this.#worker = worker;
  }

  /** @returns {{show_text: boolean} | null} Null while they are off. */
  get choice() {
    try {
      return obstacle() || Notification.permission !== "granted" ? null : this.#stored;
    } catch {
      return null;
    }
  }

  /** Call it straight from a tap: Safari asks for permission only then. */
  async turnOn(show_text = true) {
    if ((await Notification.requestPermission()) !== "granted") {
      throw new Unavailable(obstacle() || gettext("Notifications stay off until you allow them when the browser asks."));
    }
    await this.#send({ show_text });
    localStorage.setItem(this.#name, JSON.stringify({ show_text }));
  }

  async turnOff() {
    await this.#call("DELETE", SUBSCRIPTION);
    localStorage.removeItem(this.#name);
    await (await (await this.#worker()).pushManager.getSubscription())?.unsubscribe();
  }

  async sendTest() {
    await this.#call("POST", `${SUBSCRIPTION}/test`);
  }

  /** Send the current subscription, as each launch does, or withdraw it if the permission has gone. */
  async renew() {
    const { choice } = this;
    if (choice) return this.#send(choice);
    if (!this.#stored) return;
    await this.#call("DELETE", SUBSCRIPTION);
    localStorage.removeItem(this.#name);
  }

  get #stored() {
    return JSON.parse(localStorage.getItem(this.#name) ?? "null");
  }

  /** @param {{show_text: boolean}} choice */
  async #send(choice) {
    const [{ public_key }, { retired }] = await Promise.all([this.#call("GET", "push-key"), this.#call("GET", SUBSCRIPTION)]);
    const subscription = await this.#subscribe(bytesOf(public_key), retired).catch((cause) => {
      const message = gettext("This browser couldn’t reach its push service. Check the connection, and that push is allowed in its settings.");
      throw new Unavailable(message, { cause });
    });
    await this.#call("PUT", SUBSCRIPTION, { ...subscription.toJSON(), ...choice });
  }

  /** @type {(key: Uint8Array<ArrayBuffer>, retired: boolean) => Promise<PushSubscription>} */
  async #subscribe(key, retired) {
    const { pushManager } = await this.#worker();
    const current = await pushManager.getSubscription();
    // The key is another after a backup from before the first push is restored.
    const signer = current?.options?.applicationServerKey;
    if (current && !retired && (!signer || String(new Uint8Array(signer)) === String(key))) return current;
    await current?.unsubscribe();
    return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  }
}

/** @param {string} base64url */
const bytesOf = (base64url) =>
  Uint8Array.from(atob(base64url.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));
