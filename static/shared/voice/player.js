// Plays recordings in the browser's own player.

import { stopReading } from "./read-aloud.js";

/** A player for sound that is in memory. It lets go of the sound when it leaves the page. */
class SoundPlayer extends HTMLElement {
  audio = Object.assign(new Audio(), { controls: true });
  sound = new Blob();

  connectedCallback() {
    this.audio.src = URL.createObjectURL(this.sound);
    this.append(this.audio);
  }

  disconnectedCallback() {
    URL.revokeObjectURL(this.audio.src);
  }
}

customElements.define("sound-player", SoundPlayer);

/** @type {(sound: Blob, label: string) => HTMLElement} */
export function player(sound, label) {
  // Under a type of the sender's choosing, the address could be opened as a page of this origin.
  const type = sound.type.startsWith("audio/") ? sound.type : "audio/webm";
  const made = Object.assign(new SoundPlayer(), { sound: new Blob([sound], { type }) });
  made.audio.ariaLabel = label;
  return made;
}

/** What MediaRecorder writes states no length. A player learns it by seeking past the end. */
function findLength(/** @type {HTMLAudioElement} */ audio) {
  if (audio.duration !== Infinity) return;
  audio.addEventListener("seeked", () => (audio.currentTime = 0), { once: true });
  audio.currentTime = Number.MAX_SAFE_INTEGER;
}

/** @param {HTMLAudioElement} playing */
function silenceOthers(playing) {
  stopReading();
  for (const audio of document.querySelectorAll("audio")) if (audio !== playing) audio.pause();
}

// Media events do not bubble, but they can be captured.
document.addEventListener("loadedmetadata", ({ target }) => target instanceof HTMLAudioElement && findLength(target), true);
document.addEventListener("play", ({ target }) => target instanceof HTMLAudioElement && silenceOthers(target), true);
document.querySelectorAll("audio").forEach(findLength);
