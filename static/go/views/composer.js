/** @import { Message, NewFile } from "../types.js" */
import { sendOnEnter } from "../../shared/enter.js";
import { Draft } from "../draft.js";
import { StoreError } from "../outbox/database.js";
import { LIMITS } from "../outbox/item.js";
import { byId, fill, make } from "./dom.js";
import { showPicture, tile } from "./files.js";
import { attempt, iconButton } from "./toast.js";
import { keyboardIsUp } from "./viewport.js";

const box = /** @type {HTMLTextAreaElement} */ (byId("message"));
let choosing = false;

/** Whether a reload now would interrupt someone. Choosing a photo hides the app, but is not leaving it. */
export function inUse() {
  return choosing || (!document.hidden && Boolean(document.querySelector("dialog[open], :is(input, textarea):focus")));
}

export class Composer {
  draft = new Draft("new");
  #deliver;
  #composing = false;

  /** @param {(message: Omit<Message, "conversation_id">, stored: () => void) => Promise<void>} deliver */
  constructor(deliver) {
    this.#deliver = deliver;
    let sending = Promise.resolve();
    // One at a time: until a write ends, the box still holds the text that it is storing.
    const send = () => (sending = sending.then(() => attempt(() => this.#send())));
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
  }

  async open(/** @type {string} */ name, /** @type {string[]} */ sent) {
    const draft = new Draft(name);
    await draft.restore(sent);
    this.draft = draft;
    this.#drawFiles();
    requestAnimationFrame(() => this.#draw());
    this.#draw();
  }

  async #send() {
    if (this.#composing) {
      // Otherwise a Korean keyboard types its unfinished syllable again into the emptied box.
      box.blur();
      box.focus();
    }
    const { draft } = this;
    const { id, text, files } = draft;
    if (draft.isEmpty) return;
    await this.#deliver({ request_id: id, text, files }, () => {
      // Whatever was added during the write is the start of the next message.
      draft.change({
        text: draft.text.startsWith(text) ? draft.text.slice(text.length) : draft.text,
        files: draft.files.filter((file) => !files.includes(file)),
      });
      this.#drawFiles();
      this.#draw();
    });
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

  /** @param {{text?: string, files?: NewFile[]}} changes */
  #change(changes) {
    this.draft.change(changes);
    if (changes.files) this.#drawFiles();
    this.#draw();
  }

  #draw() {
    if (box.value !== this.draft.text) box.value = this.draft.text;
    byId("composer").classList.toggle("empty", this.draft.isEmpty);
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }

  #drawFiles() {
    const { files } = this.draft;
    byId("tray").hidden = !files.length;
    const previews = files.map((file) => {
      const preview = tile(file);
      // Only Safari can show a HEIC, and elsewhere its name needs the room.
      if (preview.matches(".photo")) showPicture(preview, file.bytes).then((shown) => preview.classList.toggle("photo", shown));
      const remove = () => this.#change({ files: files.filter((other) => other !== file) });
      return make("li", {}, preview, iconButton("close", interpolate(gettext("Remove %s"), [file.name]), remove));
    });
    fill(byId("tray"), ...previews);
  }
}
