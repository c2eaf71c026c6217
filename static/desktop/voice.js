// The desktop's side of recording and reading aloud.

/**
 * @import {Speech, Surface} from "../shared/voice/types.js"
 * @import {Composer} from "./composer.js"
 */
import * as reader from "../shared/voice/read-aloud.js";
import * as recorder from "../shared/voice/recorder.js";
import { find } from "./dom.js";
import { ask, askJson, decode, isLost, Refused, showRefusal } from "./engine.js";
import { fileStore } from "./file-store.js";
import { attach } from "./uploads.js";

/** @type {Speech | undefined} */
let known;

/** @param {Composer} composer */
export function record(composer) {
  showRefusal("");
  return recorder.record(surface(composer));
}

/** @param {Composer} composer */
export const recover = (composer) => recorder.recover(surface(composer));

/** @param {Element} prose */
export const readAloud = (prose) => reader.readAloud(prose, { composer: find("#composer"), say: showRefusal });

/** @param {Element} prose The answer to a voice note that this page sent. */
export function readAloudIfChosen(prose) {
  if (reader.readsAnswers() && !document.querySelector(".recorder")) readAloud(prose);
}

/** @type {(composer: Composer) => Surface} */
const surface = (composer) => ({
  composer: find("#composer"),
  pieces: {
    async put(key, piece, previous) {
      if (!previous || (await fileStore.get(previous))) await fileStore.put(key, piece);
    },
    keys: fileStore.keysUnder,
    values: fileStore.valuesUnder,
    delete: fileStore.deleteUnder,
  },
  async speech() {
    if (!known?.available) known = isLost() ? undefined : /** @type {Speech} */ (await askJson("GET", "/api/speech").catch(() => {}));
    return known;
  },
  say: showRefusal,
  explain: (error) => (error instanceof Refused ? error.message : gettext("That needs a connection. Try again when we have one.")),
  async attach(sound) {
    const note = { ...attach(sound), voiceNote: true };
    composer.add({ text: "", files: [note] });
    return Boolean(await fileStore.get(note.id));
  },
  async insert(text) {
    composer.add({ text, files: [] });
    return true;
  },
  send: () => /** @type {HTMLFormElement} */ (find("#composer")).requestSubmit(),
  refocus: () => find("#text").focus(),
  async transcribe(body, signal) {
    const { id, starts } = composer.destination;
    const query = new URLSearchParams(id ? { conversation: id } : starts);
    return decode(await ask(`/api/dictation?${query}`, { method: "POST", body, signal })).transcript;
  },
});
