// The message box and its attachments.

/** @import { Written } from "../draft.js" */
/** @import { NewFile } from "../types.js" */
import { sendOnEnter } from "../../shared/enter.js";
import { Draft, joined } from "../draft.js";
import { StoreError } from "../outbox/database.js";
import { LIMITS } from "../outbox/item.js";
import { engine, offlineCache, on, state } from "../session.js";
import { byId, fill, make } from "./dom.js";
import { tile } from "./files.js";
import { showPicture } from "./pictures.js";
import { attempt, iconButton, takeTextFromBeforeReload } from "./toast.js";
import { keyboardIsUp } from "./viewport.js";

const box = /** @type {HTMLTextAreaElement} */ (byId("message"));
let choosing = false;

/** Whether a reload now would interrupt someone. Choosing a photo hides the app, but is not leaving it. */
export function inUse() {
  return choosing || Boolean(byId("record").ariaBusy) || (!document.hidden && Boolean(document.querySelector("dialog[open], :is(input, textarea):focus")));
}

export class Composer {
  draft = new Draft("new");
  /** @type {(message: Written, draft: Draft) => Promise<void>} */
  #deliver = async () => {};
  #composing = false;
  #webIsOn = false;

  constructor() {
    const send = () => attempt(() => this.#send());
    // Sent words stay on show until they are stored, or until the next ones begin.
    const makeRoom = () => this.#composing || box.value === this.draft.text || this.#draw();
    box.addEventListener("beforeinput", makeRoom);
    box.addEventListener("compositionstart", makeRoom);
    box.addEventListener("input", () => this.#change({ text: box.value }));
    box.addEventListener("compositionstart", () => (this.#composing = true));
    box.addEventListener("compositionend", () => (this.#composing = false));
    box.addEventListener("paste", ({ clipboardData }) => attempt(() => this.#attach([...(clipboardData?.files ?? [])])));
    // A keyboard on the screen has no Shift+Enter, so its Enter breaks the line.
    box.addEventListener("keydown", (event) => keyboardIsUp() && event.stopImmediatePropagation());
    sendOnEnter(box, send);
    // The focus stays in the box, and so the keyboard stays up.
    byId("send").onmousedown = (event) => event.preventDefault();
    byId("composer").onsubmit = (event) => {
      event.preventDefault();
      send();
    };
    this.#connectPicker("attach", "picker");
    this.#connectPicker("take-photo", "camera");
    this.#connectSearchSwitch();
  }

  /** Show the draft of this name, and hand what is sent from here on to `deliver`. */
  async open(/** @type {string} */ name, deliver = this.#deliver) {
    const draft = await new Draft(name).restore(state.outbox.items.map((sent) => sent.request_id));
    const text = takeTextFromBeforeReload();
    if (text) draft.change({ text });
    this.#endComposition();
    [this.draft, this.#deliver] = [draft, deliver];
    this.#drawFiles();
    requestAnimationFrame(() => this.#draw());
    this.#draw();
  }

  /** Resolves to whether the draft was stored. */
  add(/** @type {{text: string, files: NewFile[]}} */ more) {
    this.#endComposition();
    return this.#change(joined([this.draft, more]));
  }

  async #send() {
    this.#endComposition();
    const [draft, deliver] = [this.draft, this.#deliver];
    if (draft.isEmpty) return;
    const stored = draft.send((message) =>
      deliver(message, draft).catch((error) => {
        this.#endComposition();
        throw error;
      }),
    );
    await stored.finally(() => {
      if (draft.isStoring) return;
      this.#drawFiles();
      this.#draw();
    });
  }

  /** Call before the box is rewritten, or a Korean keyboard types its unfinished syllable again. */
  #endComposition() {
    if (!this.#composing) return;
    box.blur();
    box.focus();
    this.#composing = false;
  }

  #connectPicker(/** @type {string} */ buttonId, /** @type {string} */ inputId) {
    const input = /** @type {HTMLInputElement} */ (byId(inputId));
    byId(buttonId).onclick = () => {
      choosing = true;
      input.click();
    };
    input.onchange = input.oncancel = async () => {
      await attempt(() => this.#attach([...(input.files ?? [])]));
      input.value = "";
      choosing = false;
    };
  }

  #connectSearchSwitch() {
    const offer = (/** @type {unknown} */ webIsOn) => {
      this.#webIsOn = webIsOn === true;
      this.#drawSearchSwitch();
    };
    byId("search-web").onmousedown = (event) => event.preventDefault();
    byId("search-web").onclick = () => this.#change({ search_web: !this.draft.search_web });
    const cached = offlineCache.copy("web").then(offer);
    on("stale", async () => {
      const [account] = await Promise.all([engine.call("GET", "account").catch(() => null), cached]);
      if (!account || account.web_is_on === this.#webIsOn) return;
      await offlineCache.saveCopy("web", account.web_is_on);
      offer(account.web_is_on);
    });
  }

  /** @param {File[]} chosen */
  async #attach(chosen) {
    const { draft } = this;
    if (draft.files.length + chosen.length > LIMITS.files || chosen.some((file) => file.size > LIMITS.fileBytes)) {
      throw new StoreError("too_large");
    }
    for (const file of chosen) {
      const read = { name: file.name, content_type: file.type, bytes: await file.arrayBuffer() };
      draft.change({ files: [...draft.files, read] });
    }
    this.#drawFiles();
    this.#draw();
  }

  /** @param {{text?: string, files?: NewFile[], search_web?: boolean}} changes */
  #change(changes) {
    const saved = this.draft.change(changes);
    if (changes.files) this.#drawFiles();
    this.#draw();
    return saved;
  }

  #draw() {
    if (box.value !== this.draft.text) box.value = this.draft.text;
    byId("composer").classList.toggle("empty", this.draft.isEmpty);
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
    this.#drawSearchSwitch();
  }

  #drawSearchSwitch() {
    const { search_web } = this.draft;
    byId("search-web").ariaChecked = String(search_web);
    // A draft from when the web was on keeps its switch, so that it can be turned off.
    byId("search-web").hidden = !search_web && !this.#webIsOn;
  }

  #drawFiles() {
    const { files } = this.draft;
    byId("tray").hidden = !files.length;
    const previews = files.map((file) => {
      const preview = tile(file);
      // Only Safari can show a HEIC, and elsewhere its name needs the room.
      if (preview.matches(".photo")) showPicture(preview, file.bytes).then((shown) => preview.classList.toggle("photo", shown));
      if (file.voice_note) import("../sheets/player.js").then(({ playerFor }) => preview.replaceWith(playerFor(file, file.bytes)));
      const remove = () => this.#change({ files: this.draft.files.filter((other) => other !== file) });
      return make("li", {}, preview, iconButton("close", interpolate(gettext("Remove %s"), [file.name]), remove));
    });
    fill(byId("tray"), ...previews);
  }
}
