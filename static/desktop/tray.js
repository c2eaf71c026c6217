// The files of the draft: picked, dropped or pasted, and uploaded while the person is still typing.

import { newId } from "../shared/ids.js";
import { find, stamp } from "./dom.js";
import { ask, decode, failure, Refused, report, showRefusal } from "./engine.js";

/** @import {Draft, DraftFile} from "./draft.js" */

const MOST_FILES = 10;
const MOST_BYTES = 50 * 1024 * 1024;

/** @type {WeakMap<DraftFile, {bytes: File, preview: string, stopper: AbortController, upload?: Promise<void>}>} */
const held = new WeakMap();

export class Tray {
  #currentDraft;

  /** @param {() => Draft} currentDraft */
  constructor(currentDraft) {
    this.#currentDraft = currentDraft;
    const picker = /** @type {HTMLInputElement} */ (find("#picker"));
    find("#attach").onclick = () => picker.click();
    picker.onchange = () => {
      this.#add([...(picker.files ?? [])]);
      picker.value = "";
    };
    find("#text").addEventListener("paste", (event) => this.#paste(event));
    this.#acceptDrops();
  }

  /**
   * Resolves once the engine has every file, trying again those that failed.
   * @param {Draft} draft
   */
  uploadAll(draft) {
    return Promise.all(draft.files.map((file) => this.#upload(draft, file)));
  }

  /**
   * The engine removes an upload that no message claims within a day.
   * @param {Draft} draft
   */
  uploadAgain(draft) {
    for (const file of draft.files) file.uploaded = false;
    this.draw();
    return this.uploadAll(draft);
  }

  draw() {
    const draft = this.#currentDraft();
    find("#tray").replaceChildren(...draft.files.map((file) => this.#chip(draft, file)));
  }

  /** @param {File[]} picked */
  #add(picked) {
    const draft = this.#currentDraft();
    showRefusal("");
    for (const bytes of picked) {
      if (bytes.size > MOST_BYTES) {
        showRefusal(interpolate(gettext("%s is larger than 50 MB, the most that a file can be."), [bytes.name]));
      } else if (draft.files.length === MOST_FILES) {
        showRefusal(gettext("A message can carry 10 attachments at most."));
      } else {
        const file = { id: newId(), name: bytes.name, size: bytes.size };
        const preview = /^image\/(png|jpeg|gif|webp|avif)$/.test(bytes.type) ? URL.createObjectURL(bytes) : "";
        held.set(file, { bytes, preview, stopper: new AbortController() });
        draft.files.push(file);
        this.#upload(draft, file).catch(report);
      }
    }
    this.draw();
    find("#text").focus();
  }

  /**
   * @param {Draft} draft
   * @param {DraftFile} file
   */
  async #upload(draft, file) {
    const local = held.get(file);
    if (file.uploaded) return;
    if (!local) throw unreadable(file);
    const { bytes, stopper } = local;
    local.upload ??= put(file, bytes, stopper.signal).finally(() => {
      local.upload = undefined;
      draft.save();
      this.draw();
    });
    await local.upload;
  }

  /**
   * @param {Draft} draft
   * @param {DraftFile} file
   */
  #chip(draft, file) {
    const chip = stamp("#tray-file");
    const local = held.get(file);
    const image = /** @type {HTMLImageElement} */ (find("img", chip));
    if (local?.preview) Object.assign(image, { src: local.preview, hidden: false, onerror: () => image.remove() });
    find("b", chip).textContent = file.name;
    const progress = local?.upload ? gettext("Uploading…") : gettext("Not uploaded yet");
    find("small", chip).textContent = file.uploaded ? fileSize(file.size) : progress;
    find("button", chip).title = interpolate(gettext("Remove %s"), [file.name]);
    find("button", chip).onclick = () => {
      local?.stopper.abort();
      draft.files = draft.files.filter((other) => other !== file);
      draft.save();
      this.draw();
      find("#text").focus();
    };
    return chip;
  }

  /** @param {ClipboardEvent} event */
  #paste(event) {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // Word processors and spreadsheets offer a picture of the text beside the text itself.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    this.#add([...files]);
  }

  #acceptDrops() {
    const zone = find("#drop-zone");
    document.addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      zone.hidden = false;
    });
    document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || (zone.hidden = true));
    document.addEventListener("drop", (event) => {
      zone.hidden = true;
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      this.#add([...event.dataTransfer.files]);
    });
  }
}

/**
 * @param {DraftFile} file
 * @param {File} bytes
 * @param {AbortSignal} signal
 */
async function put(file, bytes, signal) {
  // A dropped folder, or a file that has since moved, would otherwise look like a lost engine.
  await bytes.slice(0, 1).arrayBuffer().catch(() => {
    throw unreadable(file);
  });
  const url = `/api/attachments/${file.id}?${new URLSearchParams({ name: file.name })}`;
  try {
    if (decode(await ask(url, { method: "PUT", body: bytes, signal })).id !== file.id) throw failure(0, "");
    file.uploaded = true;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** @param {DraftFile} file */
function unreadable({ name }) {
  const message = interpolate(gettext("%s can no longer be read. Remove it and attach it again."), [name]);
  return new Refused({ code: "unreadable", message });
}

/** @param {number} bytes */
function fileSize(bytes) {
  const [size, unit] = bytes < 1024 ** 2 ? [Math.ceil(bytes / 1024), "KB"] : [(bytes / 1024 ** 2).toFixed(1), "MB"];
  return `${size} ${unit}`;
}
