// The phone's side of recording and reading aloud.

/** @import { Speech, Surface } from "../../shared/voice/types.js" */
/** @import { Composer } from "../views/composer.js" */
import * as reader from "../../shared/voice/read-aloud.js";
import * as recorder from "../../shared/voice/recorder.js";
import { database } from "../offline-cache.js";
import { result } from "../outbox/database.js";
import { engine, offlineCache, state } from "../session.js";
import { byId, make } from "../views/dom.js";
import { explain, toast } from "../views/toast.js";
import { load } from "./sheet.js";

/** @typedef {() => Record<string, string>} Destination The open conversation, which may be private and not yet stored. */

const SPEECH_MS = 2000;

await load(make("link", { rel: "stylesheet", href: new URL("../../shared/voice/voice.css", import.meta.url).href }));

/** @type {(composer: Composer, destination: Destination) => Promise<void>} */
export const record = (composer, destination) => recorder.record(surface(composer, destination));

/** @type {typeof record} */
export const recover = (composer, destination) => recorder.recover(surface(composer, destination));

/** @param {Element} prose */
export const readAloud = (prose) => reader.readAloud(prose, { composer: byId("composer"), say: toast });

/** @param {string} prefix */
const under = (prefix) => IDBKeyRange.bound([offlineCache.owner, prefix], [offlineCache.owner, `${prefix}\uffff`]);

/** @type {Surface["pieces"]} They lie among the drafts, and go with them. */
const pieces = {
  put: (key, piece, previous) =>
    database.transact("readwrite", async ({ drafts }) => {
      if (!previous || (await result(drafts.count(under(previous))))) drafts.put(piece, [offlineCache.owner, key]);
    }),
  keys: async (prefix) => (await offlineCache.draftKeys()).filter((key) => key.startsWith(prefix)),
  values: (prefix) => database.transact("readonly", ({ drafts }) => result(drafts.getAll(under(prefix)))),
  delete: (prefix) => database.transact("readwrite", ({ drafts }) => drafts.delete(under(prefix))),
};

/** @type {(composer: Composer, destination: Destination) => Surface} */
const surface = (composer, destination) => ({
  composer: byId("composer"),
  pieces,
  speech,
  say: toast,
  explain,
  async attach(sound) {
    const note = { name: sound.name, content_type: sound.type, bytes: await sound.arrayBuffer(), voice_note: true };
    return composer.add({ text: "", files: [note] });
  },
  insert: (text) => composer.add({ text, files: [] }),
  send: () => /** @type {HTMLFormElement} */ (byId("composer")).requestSubmit(),
  // Not the box, which would bring the keyboard up.
  refocus: () => byId("record").focus(),
  async transcribe(body, signal) {
    const query = new URLSearchParams(destination());
    return (await (await engine.request(`dictation?${query}`, { method: "POST", body, signal })).json()).transcript;
  },
});

/**
 * Recording waits for the engine only while speech is not known to work, and then not for long.
 * Offline it always goes ahead: the sound is kept, and can be transcribed later.
 * @returns {Promise<Speech | undefined>}
 */
async function speech() {
  const known = await offlineCache.copy("speech");
  const asked = state.reach === "away" ? undefined : askAboutSpeech().catch(() => undefined);
  return known?.available ? known : asked;
}

async function askAboutSpeech() {
  const fresh = await (await engine.request("speech", { signal: AbortSignal.timeout(SPEECH_MS) })).json();
  offlineCache.saveCopy("speech", fresh);
  return fresh;
}
