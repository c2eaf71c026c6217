// A recording, stored piece by piece as it is made, so that it outlasts its page.

/** @import { Microphone } from "./microphone.js" */
/** @import { PieceStore } from "./types.js" */
import { newId } from "../ids.js";

const PIECE_MS = 1000;
const BITS_PER_SECOND = 32_000;
/** A piece's key is `recording/ID/NUMBER`. While a page is in charge of a recording, it holds the lock `recording/ID`. */
const PREFIX = "recording/";

export class Recording {
  #name = PREFIX + newId();
  /** @type {Blob[]} */
  #pieces = [];
  /** @type {Promise<unknown>} */
  #stored;
  #unlock = () => {};
  bytes = 0;
  #began = performance.now();
  #recorder;
  #store;

  constructor(/** @type {Microphone} */ microphone, /** @type {PieceStore} */ store) {
    this.#store = store;
    this.#recorder = new MediaRecorder(microphone.stream, { audioBitsPerSecond: BITS_PER_SECOND });
    this.#recorder.ondataavailable = ({ data }) => data.size && this.#add(data);
    /** @type {Promise<File>} The whole of it, once it has stopped for any reason. */
    this.sound = new Promise((resolve) => {
      this.#recorder.onstop = () => {
        microphone.close();
        resolve(toFile(this.#pieces));
      };
    });
    this.#recorder.start(PIECE_MS);
    this.#stored = new Promise((locked) => {
      navigator.locks.request(this.#name, () => new Promise((unlock) => locked((this.#unlock = () => unlock(null)))));
    });
  }

  get seconds() {
    return (performance.now() - this.#began) / 1000;
  }

  /** Store what has been recorded so far, without waiting for the piece to fill. */
  flush() {
    if (this.#recorder.state === "recording") this.#recorder.requestData();
  }

  stop() {
    this.#recorder.stop();
  }

  /** Delete the stored pieces: the sound is kept elsewhere, or is not wanted. */
  async discard() {
    await this.sound;
    await this.#stored;
    await this.#store.delete(`${this.#name}/`);
    this.#unlock();
  }

  /** If storage fails, the recording goes on in memory. */
  #add(/** @type {Blob} */ piece) {
    this.bytes += piece.size;
    const number = this.#pieces.push(piece);
    const key = (/** @type {number} */ each) => `${this.#name}/${String(each).padStart(6, "0")}`;
    this.#stored = this.#stored
      .then(async () => {
        // Safari cannot always store a Blob.
        const content = { type: piece.type, bytes: await piece.arrayBuffer() };
        await this.#store.put(key(number), content, number > 1 ? key(number - 1) : undefined);
      })
      .catch(console.warn);
  }
}

/**
 * Offer each recording that a closed page left behind to `keep`, and delete it if that resolves to true.
 * @type {(store: PieceStore, keep: (sound: File) => Promise<boolean>) => Promise<void>}
 */
export async function recoverRecordings(store, keep) {
  const names = new Set((await store.keys(PREFIX)).map((key) => key.slice(0, key.lastIndexOf("/"))));
  for (const name of names) {
    await navigator.locks.request(name, { ifAvailable: true }, async (lock) => {
      if (!lock) return;
      const pieces = (await store.values(`${name}/`)).map(({ bytes, type }) => new Blob([bytes], { type }));
      if (pieces.length && (await keep(toFile(pieces)))) await store.delete(`${name}/`);
    });
  }
}

/** @param {Blob[]} pieces */
function toFile(pieces) {
  const [type] = (pieces[0]?.type ?? "").split(";");
  const ending = { "audio/mp4": "m4a", "audio/ogg": "ogg" }[type] ?? "webm";
  return new File(pieces, `${gettext("Voice note")}.${ending}`, { type });
}
