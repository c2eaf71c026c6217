// Edits a question into a new version or a fork, and pages between versions.

/** @import { Attachment, NewFile, Turn } from "../types.js" */
import { newId } from "../../shared/ids.js";
import { send } from "../drain-scheduler.js";
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { linkTo } from "./excerpt.js";
import { ask } from "./sheet.js";

/** @type {(turn: Turn, words: string) => void} */
export function edit(turn, words) {
  const { conversation_id, seq, search_web } = turn;
  // The corrected words take a voice note's place, or the misheard ones would count again.
  const attachments = turn.attachments.filter((file) => !file.voice_note || typeof file.transcript !== "string");
  const field = make("textarea", { value: words, rows: 5, required: !attachments.length, ariaLabel: gettext("Question") });
  const inFork = make("button", "pill", gettext("Ask in a fork"));
  // Generated once, so that trying again makes neither a second version nor a second question.
  const [id, request_id] = [newId(), newId()];
  ask(gettext("Ask it differently"), {
    field,
    note: gettext("What you asked before stays as another version. A fork is a separate conversation in the list."),
    verb: gettext("Ask"),
    other: inFork,
    async act(submitter) {
      const files = await Promise.all(attachments.map(fetchFile));
      const kind = submitter === inFork ? "fork_of" : "version_of";
      announce("conversation", await engine.call("POST", "conversations", { id, [kind]: { conversation_id, before_seq: seq } }));
      await send({ request_id, conversation_id: id, text: field.value, files, search_web }, true);
      location.hash = `c=${id}`;
    },
  });
}

/** Open another version at the edited question. Its row opens it from now on. */
export async function showVersion(/** @type {string} */ conversation_id, /** @type {number} */ seq) {
  announce("conversation", await engine.call("POST", `conversations/${conversation_id}/show`));
  location.replace(linkTo({ conversation_id, seq }));
}

/** @type {(file: Attachment) => Promise<NewFile>} */
async function fetchFile({ id, name, content_type, voice_note }) {
  return { name, content_type, voice_note, bytes: await engine.download(`attachments/${id}`) };
}
