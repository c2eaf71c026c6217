// Opens the microphone and measures its level.

const SILENT_PEAK = 0.002;

/** Recording cannot begin. The message says why, and what to do. */
export class CannotRecord extends Error {}

/** Throw if this page could not record whatever the person allowed. */
export function checkBrowser() {
  if (!isSecureContext) {
    throw new CannotRecord(gettext("Browsers allow the microphone only over HTTPS, and this address is plain http."));
  }
  if (!navigator.mediaDevices || !window.MediaRecorder) throw new CannotRecord(gettext("This browser can't record sound."));
}

export class Microphone {
  #context = new AudioContext();
  /** Large enough that measuring ten times a second hears everything. */
  #analyser = new AnalyserNode(this.#context, { fftSize: 8192 });
  #samples = new Float32Array(this.#analyser.fftSize);
  #loudest = 0;
  #measured = false;
  #missedSome = false;

  static async open() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
      throw new CannotRecord(causeOf(error), { cause: error });
    });
    return new Microphone(stream);
  }

  /** @param {MediaStream} stream */
  constructor(stream) {
    this.stream = stream;
    this.#context.createMediaStreamSource(stream).connect(this.#analyser);
    // A context that is made after the permission dialog starts suspended.
    this.#context.resume().catch(console.warn);
  }

  /** The level, from 0 to 1. The square root lets ordinary speech fill most of that range. */
  measure() {
    this.#analyser.getFloatTimeDomainData(this.#samples);
    const peak = Math.max(...this.#samples.map(Math.abs));
    this.#loudest = Math.max(this.#loudest, peak);
    this.#measured ||= this.#context.state === "running";
    this.#missedSome ||= document.hidden;
    return Math.sqrt(Math.min(1, peak));
  }

  /** Whether the level was measured throughout, and never moved. */
  get wasSilent() {
    return this.#measured && !this.#missedSome && this.#loudest < SILENT_PEAK;
  }

  /** @param {() => void} listener Called when a call or the system takes the microphone, or it is unplugged. */
  onLost(listener) {
    for (const track of this.stream.getTracks()) track.onmute = track.onended = listener;
  }

  close() {
    for (const track of this.stream.getTracks()) track.stop();
    if (this.#context.state !== "closed") this.#context.close().catch(console.warn);
  }
}

/** @param {DOMException} error */
function causeOf({ name }) {
  if (name === "NotAllowedError" || name === "SecurityError") {
    return gettext("I don't have permission to use the microphone. Allow it in this site's settings, and try again.");
  }
  if (name === "NotFoundError") return gettext("I can't find a microphone. Connect one, and try again.");
  return gettext("The microphone didn't start. Another app may be using it.");
}
