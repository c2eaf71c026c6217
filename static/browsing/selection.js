// The page on which conversations are selected, to be archived, moved or deleted together.

import { find, findAll, onClick, onHtmx } from "../desktop/dom.js";
import { Draft } from "../desktop/draft.js";
import { ask, askJson, report } from "../desktop/engine.js";
import { announceChange } from "../desktop/live.js";
import { discardUnsent } from "../desktop/unsent.js";
import { inBatches } from "../shared/selection.js";

const list = find("#selection");
const all = /** @type {HTMLInputElement} */ (find("#select-all"));
const status = find("#selection-status");
const actions = /** @type {HTMLFieldSetElement} */ (find("#selection-actions"));
/** @type {HTMLInputElement | undefined} Shift selects from here. */
let anchor;
let working = false;

const boxes = () => /** @type {HTMLInputElement[]} */ (findAll("input", list));
const selectedIds = () => boxes().flatMap(({ checked, value }) => (checked ? value : []));
const rowOf = (/** @type {string} */ id) => find(`li:has([value="${id}"])`, list);

function draw() {
  const count = selectedIds().length;
  all.checked = count > 0 && count === boxes().length;
  all.indeterminate = count > 0 && !all.checked;
  actions.disabled = working || !count;
  status.textContent = count ? interpolate(gettext("%s selected"), [count]) : "";
}

/**
 * Act on the selection. If a batch fails, what is left of it stays selected.
 * @param {(ids: string[]) => Promise<void>} send
 * @param {string} done With `%s` for how many.
 */
async function act(send, done) {
  const ids = selectedIds();
  all.focus();
  working = true;
  try {
    await inBatches(ids, (batch) => {
      draw();
      return send(batch);
    });
  } finally {
    working = false;
    draw();
    announceChange();
  }
  status.textContent = interpolate(done, [ids.length]);
}

/** @type {(action: string, data: object) => Promise<unknown>} */
const tell = (action, data) =>
  ask(`/api/conversations/${action}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(data) });

/** @param {string} selector */
function agreed(selector) {
  const dialog = /** @type {HTMLDialogElement} */ (find(selector));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(Boolean(dialog.returnValue))));
}

/** @param {boolean} archived */
async function archive(archived) {
  const send = async (/** @type {string[]} */ conversation_ids) => {
    await tell("archive", { conversation_ids, archived });
    for (const id of conversation_ids) rowOf(id).remove();
  };
  await act(send, archived ? gettext("%s archived") : gettext("%s brought back"));
}

async function move() {
  if (!(await agreed("#move-dialog"))) return;
  const [{ value, text }] = /** @type {HTMLSelectElement} */ (find("#move-dialog select")).selectedOptions;
  const send = async (/** @type {string[]} */ conversation_ids) => {
    await tell("move", { conversation_ids, project_id: value || null });
    for (const row of conversation_ids.map(rowOf)) {
      find("[data-project]", row).textContent = value && text;
      Object.assign(find("input", row), { checked: false });
    }
  };
  await act(send, gettext("%s moved"));
}

async function remove() {
  const post = (/** @type {string[]} */ conversation_ids, dry_run = false) =>
    askJson("POST", "/api/conversations/delete", { conversation_ids, dry_run });
  const ids = selectedIds();
  const reminders = (await inBatches(ids, (batch) => post(batch, true))).flatMap((going) => going.reminders);
  const question = ngettext("Delete %s conversation?", "Delete %s conversations?", ids.length);
  find("#delete-title").textContent = interpolate(question, [ids.length]);
  find("#reminders-going").hidden = !reminders.length;
  find("#reminders-going ul").replaceChildren(...reminders.map(reminderItem));
  if (!(await agreed("#delete-dialog"))) return;
  const send = async (/** @type {string[]} */ batch) => {
    for (const id of (await post(batch)).conversation_ids) {
      Draft.of(id).discard();
      discardUnsent(id);
    }
    for (const id of batch) rowOf(id).remove();
  };
  await act(send, gettext("%s deleted"));
}

/** @param {{text: string, when: string}} reminder */
function reminderItem({ text, when }) {
  const textContent = `${text.replace(/^(.{80}).+/su, "$1…")} · ${when}`;
  return Object.assign(document.createElement("li"), { textContent });
}

list.addEventListener("click", ({ target, shiftKey }) => {
  if (!(target instanceof HTMLInputElement)) return;
  if (shiftKey && anchor?.isConnected) {
    const [from, to] = [anchor, target].map((box) => boxes().indexOf(box)).sort((a, b) => a - b);
    for (const box of boxes().slice(from, to + 1)) box.checked = target.checked;
  }
  anchor = target;
  draw();
});
all.addEventListener("change", () => {
  for (const box of boxes()) box.checked = all.checked;
  draw();
});
onHtmx("afterSettle", ({ elt }) => list.contains(elt) && draw());
onClick("#archive-selected", (button) => archive(button.getAttribute("value") === "true").catch(report));
onClick("#move-selected", () => move().catch(report));
onClick("#delete-selected", () => remove().catch(report));
draw();
