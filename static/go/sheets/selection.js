// The sheet in which conversations are selected, to be archived, moved or deleted together.

/** @import { BriefReminder, Heading } from "../types.js" */
import { localDay } from "../../shared/dates.js";
import { inBatches } from "../../shared/selection.js";
import { announce, engine } from "../session.js";
import { make, setText } from "../views/dom.js";
import { titleOf } from "../views/headings.js";
import { button } from "../views/toast.js";
import { remindersGoing } from "./reminders.js";
import { Sheet, ask, menu } from "./sheet.js";

/** @typedef {(cursor?: string) => Promise<{results: Heading[], next: string | null}>} ReadPage */

/** @type {(readPage: ReadPage, archived: boolean) => Promise<Sheet>} */
export async function openSelection(readPage, archived) {
  const selection = new Selection(readPage);
  const [{ results: projects }] = await Promise.all([engine.call("GET", "projects?brief=true"), selection.readMore()]);
  const sheet = new Sheet(gettext("Select conversations"), [selection.element], { tall: true });
  const actions = [
    button(archived ? gettext("Unarchive") : gettext("Archive"), () => archive(selection, !archived)),
    projects.length > 0 && button(gettext("Move"), () => move(selection, projects)),
    button(gettext("Delete"), () => remove(selection)),
  ];
  selection.actions.append(...actions.flatMap((action) => action || []));
  sheet.dialog.append(selection.actions);
  return sheet;
}

class Selection {
  #all = make("input", { type: "checkbox", onchange: () => this.#checkAll() });
  #status = make("small", { role: "status" });
  #list = make("ul", { className: "rows", onchange: () => this.#draw() });
  #more = button(gettext("Show more"), () => this.readMore());
  #bar = make("div", "selection-bar", make("label", "switch", this.#all, gettext("Select all shown")), this.#status);
  element = make("div", "selection", this.#bar, this.#list, make("div", "buttons", this.#more));
  actions = make("fieldset", { className: "sheet-foot", ariaLabel: gettext("With the selected conversations") });

  #readPage;
  /** @type {string | undefined} */
  #next;
  #working = false;

  /** @param {ReadPage} readPage */
  constructor(readPage) {
    this.#readPage = readPage;
  }

  get ids() {
    return this.#boxes.flatMap(({ checked, value }) => (checked ? value : []));
  }

  async readMore() {
    const { results, next } = await this.#readPage(this.#next);
    const rows = results.map(row);
    this.#list.append(...rows);
    rows[0]?.querySelector("input")?.focus();
    this.#next = next ?? undefined;
    this.#more.hidden = !next;
    this.#draw();
  }

  /**
   * Act on the selection. If a batch fails, what is left of it stays selected.
   * @param {(ids: string[]) => Promise<unknown>} send
   * @param {{done: string, stay?: boolean}} options `done` has `%s` for how many.
   */
  async act(send, { done, stay }) {
    const { ids } = this;
    this.#working = true;
    try {
      await inBatches(ids, async (batch) => {
        this.#draw();
        await send(batch);
        for (const box of this.#boxes.filter(({ value }) => batch.includes(value))) {
          box.checked = false;
          if (!stay) box.closest("li")?.remove();
        }
      });
    } finally {
      this.#working = false;
      this.#draw();
      announce("stale");
    }
    setText(this.#status, interpolate(done, [ids.length]));
    this.#all.focus();
  }

  get #boxes() {
    return [...this.#list.querySelectorAll("input")];
  }

  #checkAll() {
    for (const box of this.#boxes) box.checked = this.#all.checked;
    this.#draw();
  }

  #draw() {
    const count = this.ids.length;
    this.#all.checked = count > 0 && count === this.#boxes.length;
    this.#all.indeterminate = count > 0 && !this.#all.checked;
    this.actions.disabled = this.#working || !count;
    setText(this.#status, count ? interpolate(gettext("%s selected"), [count]) : "");
  }
}

/** @param {Heading} heading */
function row(heading) {
  const box = make("input", { type: "checkbox", value: heading.id });
  return make("li", {}, make("label", "switch", box, make("span", {}, titleOf(heading)), make("time", {}, localDay(heading.updated_at))));
}

/** @type {(selection: Selection, archived: boolean) => Promise<void>} */
function archive(selection, archived) {
  const done = archived ? gettext("%s archived") : gettext("%s brought back");
  return selection.act((conversation_ids) => engine.call("POST", "conversations/archive", { conversation_ids, archived }), { done });
}

/** @type {(selection: Selection, projects: {id: string | null, name: string}[]) => void} */
function move(selection, projects) {
  const choices = [...projects, { id: null, name: gettext("No project") }].map(({ id, name }) => {
    const send = (/** @type {string[]} */ conversation_ids) =>
      engine.call("POST", "conversations/move", { conversation_ids, project_id: id });
    return { icon: "", label: name, act: () => selection.act(send, { done: gettext("%s moved"), stay: true }) };
  });
  menu(gettext("Move to a project"), choices);
}

/** @param {Selection} selection */
async function remove(selection) {
  /** @type {(ids: string[], dry_run?: boolean) => Promise<{conversation_ids: string[], reminders: BriefReminder[]}>} */
  const post = (conversation_ids, dry_run = false) => engine.call("POST", "conversations/delete", { conversation_ids, dry_run });
  const { ids } = selection;
  const reminders = (await inBatches(ids, (batch) => post(batch, true))).flatMap((going) => going.reminders);
  const send = async (/** @type {string[]} */ batch) => {
    for (const id of (await post(batch)).conversation_ids) announce("conversation", { id, deleted: true });
  };
  ask(interpolate(ngettext("Delete %s conversation?", "Delete %s conversations?", ids.length), [ids.length]), {
    field: remindersGoing(reminders, gettext("These reminders end with them:")) || undefined,
    note: gettext("Their messages, answers and files are erased on every device, in every version. This can’t be undone."),
    verb: gettext("Delete"),
    danger: true,
    act: () => selection.act(send, { done: gettext("%s deleted") }),
  });
}
