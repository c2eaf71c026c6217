// The bar that takes the composer's place while recording: the time, the level, and the ways to finish.

/** @import { Ending } from "./types.js" */
import { element, iconButton } from "./elements.js";
import { readsAnswers, setReadsAnswers } from "./read-aloud.js";

export class RecorderBar {
  #time = element("span", { className: "voice-time", role: "timer" });
  #level = element("meter", { ariaLabel: gettext("Sound level") });
  #status = element("span", { className: "voice-status", role: "status" });
  #dictate;
  #stop;
  #element;

  constructor(/** @type {HTMLElement} */ composer, /** @type {(ending: Ending) => void} */ end) {
    const send = iconButton("send", gettext("Send"), () => end("send"));
    this.#dictate = element(
      "button",
      { type: "button", className: "voice-dictate", title: gettext("Put the words in the box instead"), onclick: () => end("dictate") },
      gettext("Dictate"),
    );
    const cancel = iconButton("trash", gettext("Cancel recording"), () => end("cancel"));
    this.#stop = iconButton("stop", gettext("Stop recording"), () => end("keep"));
    this.#element = element(
      "div",
      { className: "recorder", role: "group", ariaLabel: gettext("Recording") },
      element("div", {}, cancel, this.#time, this.#level, this.#status),
      element("div", {}, readingSwitch(), this.#dictate, this.#stop, send),
    );
    // A slip of the finger must not cost a long recording, so Escape keeps it.
    this.#element.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.stopPropagation();
      end("keep");
    };
    composer.prepend(this.#element);
    this.draw(0, 0);
    send.focus();
  }

  draw(/** @type {number} */ seconds, /** @type {number} */ level) {
    const time = `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
    if (this.#time.textContent !== time) this.#time.textContent = time;
    this.#level.value = level;
  }

  /** While the words are awaited, the sound can still be cancelled, kept or sent as it is. */
  showTranscribing() {
    this.#time.hidden = this.#level.hidden = true;
    this.#status.textContent = gettext("I'm writing that down.");
    this.#stop.focus();
    this.#dictate.disabled = true;
  }

  remove() {
    this.#element.remove();
  }
}

function readingSwitch() {
  const button = iconButton("speaker", gettext("Read answers to voice notes aloud"), () => {
    setReadsAnswers(!readsAnswers());
    button.ariaChecked = String(readsAnswers());
  });
  return Object.assign(button, { role: "switch", ariaChecked: String(readsAnswers()), hidden: !window.speechSynthesis });
}
