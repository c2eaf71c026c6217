// Reads an answer aloud with the device's own voices.

import { element, icon } from "./elements.js";
import { sentencesOf } from "./spoken-text.js";

const CHOICE = "pippa-read-answers";
const VOICES_MS = 1000;

/** @type {{prose: Element, stop: () => void} | null} */
let reading = null;

/** Whether this browser reads the answer to a voice note without being asked. */
export function readsAnswers() {
  try {
    return localStorage.getItem(CHOICE) === "true";
  } catch {
    return false;
  }
}

/** @param {boolean} on */
export function setReadsAnswers(on) {
  try {
    localStorage.setItem(CHOICE, String(on));
  } catch (error) {
    console.warn(error);
  }
}

export function stopReading() {
  reading?.stop();
}

/**
 * Read `prose`, or stop if it is being read. Reading ends when it leaves the page or is emptied, as when it is erased.
 * @param {Element} prose
 * @param {{composer: HTMLElement, say: (sentence: string) => void}} surface
 */
export async function readAloud(prose, { composer, say }) {
  const again = reading?.prose === prose;
  stopReading();
  if (again) return;
  if (!window.speechSynthesis) return say(gettext("This browser can't read aloud."));
  const sentences = sentencesOf(prose);
  if (!sentences.length) return say(gettext("This answer has no words to read aloud."));

  const button = element("button", { type: "button", className: "stop-reading", onclick: stopReading }, icon("stop"), gettext("Stop reading aloud"));
  const watcher = new MutationObserver(() => (prose.isConnected && prose.textContent) || stopReading());
  const current = (reading = {
    prose,
    stop() {
      reading = null;
      watcher.disconnect();
      button.remove();
      speechSynthesis.cancel();
    },
  });
  watcher.observe(document.body, { childList: true, subtree: true });
  composer.append(button);

  const voices = await listVoices();
  if (reading !== current) return;
  const utterances = sentences.flatMap(({ text, language }) => {
    const voice = voiceFor(language, voices);
    if (voices.length && !voice) say(noVoiceFor(language));
    return voices.length && !voice ? [] : Object.assign(new SpeechSynthesisUtterance(text), { lang: voice?.lang ?? language, voice });
  });
  if (!utterances.length) current.stop();
  for (const utterance of utterances) {
    utterance.onend = () => reading === current && utterance === utterances.at(-1) && current.stop();
    utterance.onerror = ({ error }) => {
      if (reading !== current) return;
      current.stop();
      if (error === "not-allowed") say(gettext("This browser reads aloud only after a tap. Use Read aloud, under the answer."));
      else if (error !== "canceled" && error !== "interrupted") say(noVoiceFor(utterance.lang));
    };
    speechSynthesis.speak(utterance);
  }
}

/** Chromium lists its voices only a moment after it is first asked. */
async function listVoices() {
  if (!speechSynthesis.getVoices().length) {
    await new Promise((resolve) => {
      speechSynthesis.onvoiceschanged = resolve;
      setTimeout(resolve, VOICES_MS);
    });
  }
  return speechSynthesis.getVoices();
}

/**
 * A voice that is not on the device would send the answer to the browser's maker, so none is used.
 * @type {(language: string, voices: SpeechSynthesisVoice[]) => SpeechSynthesisVoice | null}
 */
function voiceFor(language, voices) {
  const tag = (/** @type {SpeechSynthesisVoice} */ voice) => voice.lang.replace("_", "-");
  const able = voices.filter((voice) => voice.localService && tag(voice).split("-")[0] === language);
  return able.find((voice) => voice.default) ?? able.find((voice) => navigator.languages.includes(tag(voice))) ?? able[0] ?? null;
}

/** @param {string} language */
function noVoiceFor(language) {
  const name = new Intl.DisplayNames(document.documentElement.lang, { type: "language" }).of(language.slice(0, 2));
  return interpolate(gettext("This device has no voice for %s. Add one in its speech settings."), [name ?? language]);
}

// Some browsers carry on speaking after the page has gone.
addEventListener("pagehide", stopReading);
