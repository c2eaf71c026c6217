// The phone's side of recording and reading aloud.

/** @import { Speech, Surface } from "../../shared/voice/types.js" */
/** @import { Conversation } from "../conversation.js" */
/** @import { Composer } from "../views/composer.js" */
import * as reader from "../../shared/voice/read-aloud.js";
import * as recorder from "../../shared/voice/recorder.js";
import { database } from "../offline-cache.js";
import { result } from "../outbox/database.js";
import { engine, offlineCache, state } from "../session.js";
import { byId, make } from "../views/dom.js";
import { explain, toast } from "../views/toast.js";
import { load } from "./sheet.js";

const SPEECH_MS = 2000;

await load(make("link", { rel: "stylesheet", href: new URL("../../shared/voice/voice.css", import.meta.url).href }));

/** @type {(composer: Composer, conversation: () => Conversation) => Promise<void>} */
export const record = (composer, conversation) => recorder.record(surface(composer, conversation));

/** @type {typeof record} */
export const recover = (composer, conversation) => recorder.recover(surface(composer, conversation));

/** @param {Element} prose */
export const readAloud = (prose) => reader.readAloud(prose, { composer: byId("composer"), say: toast });

/** @param {string} prefix */
const under = (prefix) => IDBKeyRange.bound([offlineCache.owner, prefix], [offlineCache.owner, `${prefix}\uffff`]);

/** @type {Surface["pieces"]} They lie among the drafts, and go with them. */
const pieces = {
  put: (key, piece) => offlineCache.saveDraft(key, piece),
  keys: async (prefix) => (await offlineCache.draftKeys()).filter((key) => key.startsWith(prefix)),
  values: (prefix) => database.transact("readonly", ({ drafts }) => result(drafts.getAll(under(prefix)))),
  delete: (prefix) => database.transact("readwrite", ({ drafts }) => drafts.delete(under(prefix))),
};

/** @type {(composer: Composer, conversation: () => Conversation) => Surface} */
const surface = (composer, conversation) => ({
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
    const { id, starts } = conversation();
    // Until the engine has the conversation, its model says whether the sound is private.
    const { model = "" } = state.outbox.items.find((item) => item.conversation_id === id)?.starts ?? starts;
    const query = new URLSearchParams({ conversation: id, model });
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
