// The files of the draft: picked, dropped or pasted, and uploaded while the person is still typing.

import { find, stamp } from "./dom.js";
import { isLost, report, showRefusal } from "./engine.js";
import { attach, awaitsReading, bytesOf, checkReading, isUploading, previewOf, release, upload } from "./uploads.js";

/**
 * @import {Draft} from "./draft.js"
 * @import {AttachedFile} from "./uploads.js"
 */

const MOST_FILES = 10;
const MOST_BYTES = 50 * 1024 * 1024;
const POLL_MS = 1000;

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
    setTimeout(() => this.#pollReadings(), POLL_MS);
  }

  /** Upload the draft's files that the engine does not have yet. */
  resume() {
    const draft = this.#currentDraft();
    for (const file of draft.files.filter(({ uploaded }) => !uploaded)) {
      upload(file)
        .catch(report)
        .finally(() => this.#changed(draft));
    }
    this.draw();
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
      } else if (draft.files.length >= MOST_FILES) {
        showRefusal(gettext("A message can carry 10 attachments at most."));
      } else {
        draft.files.push(attach(bytes));
      }
    }
    draft.save();
    this.resume();
    find("#text").focus();
  }

  /** @param {Draft} draft */
  #changed(draft) {
    draft.save();
    this.draw();
  }

  /** The engine reads a file in the background, and has no event for one that is not yet in a turn. */
  async #pollReadings() {
    const draft = this.#currentDraft();
    for (const file of draft.files.filter(awaitsReading)) {
      if (document.hidden || isLost()) break;
      await checkReading(file).catch(report);
      if (!awaitsReading(file)) this.#changed(draft);
    }
    setTimeout(() => this.#pollReadings(), POLL_MS);
  }

  /**
   * @param {Draft} draft
   * @param {AttachedFile} file
   */
  #chip(draft, file) {
    const chip = stamp("#tray-file");
    const image = /** @type {HTMLImageElement} */ (find("img", chip));
    if (previewOf(file)) Object.assign(image, { src: previewOf(file), hidden: false, onerror: () => image.remove() });
    chip.classList.toggle("unreadable", file.reading === "unreadable");
    find("b", chip).textContent = file.name;
    const progress = isUploading(file) ? gettext("Uploading…") : gettext("Not uploaded yet");
    find("small", chip).textContent = file.uploaded ? file.remark || fileSize(file.size) : progress;
    if (file.voiceNote) {
      Promise.all([import("../shared/voice/player.js"), bytesOf(file)]).then(
        ([{ player }, sound]) => find("span", chip).replaceWith(player(sound, file.name)),
        report,
      );
    }
    find("button", chip).title = interpolate(gettext("Remove %s"), [file.name]);
    find("button", chip).onclick = () => {
      draft.files = draft.files.filter((other) => other !== file);
      this.#changed(draft);
      release(file);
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

/** @param {number} bytes */
function fileSize(bytes) {
  const [size, unit] = bytes < 1024 ** 2 ? [Math.ceil(bytes / 1024), "KB"] : [(bytes / 1024 ** 2).toFixed(1), "MB"];
  return `${size} ${unit}`;
}
