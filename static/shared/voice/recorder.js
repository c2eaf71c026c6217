// Takes a recording from the tap on the microphone to a voice note, or to dictated words.

/** @import { Ending, Surface } from "./types.js" */
import { CannotRecord, Microphone, checkBrowser } from "./microphone.js";
import { stopReading } from "./read-aloud.js";
import { RecorderBar } from "./recorder-bar.js";
import { Recording, recoverRecordings } from "./recording.js";

const DRAW_MS = 100;
/** For a browser that has not yet heard the engine's own limit. */
const MOST_SECONDS = 7200;
/** A little under the limit on a file, for a browser that ignores the bit rate. */
const MOST_BYTES = 49 * 1024 * 1024;
/** Timers run late, and the engine refuses what is over its limit. */
const MARGIN_SECONDS = 3;

let busy = false;

/** @param {Surface} surface */
export async function record(surface) {
  if (busy) return;
  busy = true;
  try {
    checkBrowser();
    const speech = await surface.speech();
    if (speech?.message) throw new CannotRecord(speech.message);
    stopReading();
    await new Recorder(surface, await Microphone.open(), speech?.recording_seconds ?? MOST_SECONDS).finish();
  } catch (error) {
    if (!(error instanceof CannotRecord)) throw error;
    surface.say(error.message);
  } finally {
    busy = false;
  }
}

/** Put in the draft whatever was being recorded when a page was closed. */
export function recover(/** @type {Surface} */ surface) {
  return recoverRecordings(surface.pieces, async (sound) => {
    const stored = await surface.attach(sound);
    surface.say(interrupted());
    return stored;
  });
}

const interrupted = () => gettext("The recording was interrupted. What you said until then is here, ready to send.");

/** One recording and its bar. */
class Recorder {
  /** @type {(ending: Ending) => void} */
  #end = () => {};
  #surface;
  #microphone;
  #mostSeconds;
  #recording;
  #bar;

  constructor(/** @type {Surface} */ surface, /** @type {Microphone} */ microphone, /** @type {number} */ mostSeconds) {
    this.#surface = surface;
    this.#microphone = microphone;
    this.#mostSeconds = mostSeconds;
    this.#recording = new Recording(microphone, surface.pieces);
    this.#bar = new RecorderBar(surface.composer, (ending) => this.#end(ending));
  }

  async finish() {
    let ending = await this.#listen();
    const sound = await this.#recording.sound;
    if (!sound.size && ending !== "cancel") this.#surface.say(gettext("Nothing was recorded."));
    if (!sound.size) ending = "cancel";
    const outcome = ending === "dictate" ? await this.#dictate(sound) : ending;
    this.#bar.remove();
    this.#surface.refocus();
    if (outcome === "cancel") return this.#recording.discard();
    const stored = await (typeof outcome === "object" ? this.#surface.insert(outcome.words) : this.#surface.attach(sound));
    if (outcome === "send") this.#surface.send();
    if (outcome === "interrupted") this.#surface.say(interrupted());
    if (outcome === "too_long") this.#surface.say(gettext("That is as long as a voice note can be. It is here, ready to send."));
    if (stored) await this.#recording.discard();
  }

  /** @returns {Promise<Ending>} */
  #nextEnding() {
    return new Promise((resolve) => (this.#end = resolve));
  }

  /** Record until something ends it. Hiding the page does not: a permission dialog or a glance at another app does that. */
  async #listen() {
    const recording = this.#recording;
    const next = this.#nextEnding();
    const end = this.#end;
    const flush = () => recording.flush();
    const timer = setInterval(() => {
      this.#bar.draw(recording.seconds, this.#microphone.measure());
      if (recording.seconds > this.#mostSeconds - MARGIN_SECONDS || recording.bytes > MOST_BYTES) end("too_long");
    }, DRAW_MS);
    const awake = navigator.wakeLock?.request().catch(() => null);
    document.addEventListener("visibilitychange", flush);
    this.#microphone.onLost(() => end("interrupted"));
    recording.sound.then(() => end("interrupted"));

    const ending = await next;
    recording.stop();
    clearInterval(timer);
    document.removeEventListener("visibilitychange", flush);
    awake?.then((lock) => lock?.release());
    return ending;
  }

  /**
   * Resolve to the words, or to what else becomes of the sound. If they cannot be had, it is kept as a voice note.
   * @type {(sound: File) => Promise<{words: string} | Ending>}
   */
  async #dictate(sound) {
    const waiting = new AbortController();
    this.#bar.showTranscribing();
    try {
      // An engine without a decoder cannot tell silence, and Whisper would invent words for it.
      const heard = this.#microphone.wasSilent ? Promise.resolve("") : this.#surface.transcribe(sound, waiting.signal);
      const words = heard.then((text) => ({ words: text.trim() }));
      const outcome = await Promise.race([words, this.#nextEnding()]);
      if (typeof outcome === "string" || outcome.words) return outcome;
      this.#surface.say(gettext("I heard nothing."));
      return "cancel";
    } catch (error) {
      this.#surface.say(`${this.#surface.explain(error)} ${gettext("I kept it as a voice note.")}`);
      return "keep";
    } finally {
      waiting.abort();
    }
  }
}
