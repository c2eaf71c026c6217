// The actions on a refused message: retry, edit, send as new, discard.

/** @import { Item, NewFile, StoredFile } from "../types.js" */
import { newId } from "../../shared/ids.js";
import { drainNow } from "../drain-scheduler.js";
import { StoreError } from "../outbox/database.js";
import { store } from "../session.js";
import { make } from "../views/dom.js";
import { ask } from "./sheet.js";

export const REMEDIES = { retry, edit, send_as_new: sendAsNew, discard };

/** @param {Item} item */
async function retry(item) {
  await store.retry(item.request_id);
  drainNow();
}

/** @param {Item} item */
function edit(item) {
  const text = make("textarea", { value: item.text, rows: 5, ariaLabel: gettext("Question") });
  const boxes = item.attachments.map(() => make("input", { type: "checkbox", checked: true }));
  const labels = item.attachments.map(({ name }, index) => make("label", "choice", boxes[index], name));
  const chosen = () => item.attachments.filter((_, index) => boxes[index].checked);
  const field = make("div", "form", text, ...labels);
  (field.oninput = () => (text.required = !chosen().length))();
  ask(gettext("Edit message"), {
    field,
    verb: gettext("Send again"),
    act: () => replace(item, item.conversation_id, text.value, chosen()),
  });
}

/** @param {Item} item */
async function sendAsNew(item) {
  const id = newId();
  await replace(item, id, item.text, item.attachments);
  location.hash = `c=${id}`;
}

/** @param {Item} item */
function discard(item) {
  ask(gettext("Discard this message?"), {
    note: gettext("It leaves this phone, with its files, and will not be sent."),
    verb: gettext("Discard"),
    danger: true,
    async act() {
      await store.retire(item.request_id);
      drainNow();
    },
  });
}

/** @type {(item: Item, conversation_id: string, text: string, attachments: StoredFile[]) => Promise<void>} */
async function replace(item, conversation_id, text, attachments) {
  const files = await Promise.all(attachments.map(readFile));
  const { search_web, starts } = item;
  await store.replace(item.request_id, { request_id: newId(), conversation_id, text, files, search_web, starts });
  drainNow();
}

/** @type {(file: StoredFile) => Promise<NewFile>} */
async function readFile(file) {
  const bytes = await store.bytes(file);
  if (!bytes) throw new StoreError("unavailable");
  return { name: file.name, content_type: file.content_type, voice_note: file.voice_note, bytes };
}
