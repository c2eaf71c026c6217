// The sheet of actions on a whole conversation.

/** @import { Heading } from "../types.js" */
import { localMoment } from "../../shared/dates.js";
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { modelName, titleOf } from "../views/headings.js";
import { setReminder } from "./reminder-form.js";
import { remindersThatGo } from "./reminders.js";
import { ask, menu } from "./sheet.js";

/** @param {Heading} heading */
export function openOptions(heading) {
  const { id, starred, archived, kept_apart, model } = heading;
  menu(titleOf(heading), [
    { icon: "edit", label: gettext("Rename"), act: () => rename(heading) },
    {
      icon: "star",
      label: starred ? gettext("Remove star") : gettext("Star"),
      act: () => change(id, { starred: !starred }),
    },
    {
      icon: "settings",
      label: gettext("Model"),
      detail: model ? modelName(model) : gettext("Default"),
      act: () => chooseModel(heading),
    },
    {
      icon: "eye",
      label: kept_apart ? gettext("Stop keeping apart") : gettext("Keep apart from memory"),
      note: kept_apart ? gettext("It gives and gets neither recall nor facts.") : gettext("It will give and get neither recall nor facts."),
      act: () => change(id, { kept_apart: !kept_apart }),
    },
    {
      icon: "archive",
      label: archived ? gettext("Unarchive") : gettext("Archive"),
      act: () => change(id, { archived: !archived }),
    },
    { icon: "bell", label: gettext("Set a reminder"), act: () => setReminder(id) },
    { icon: "trash", label: gettext("Delete"), danger: true, act: () => remove(heading) },
  ]);
}

/** @type {(id: string, changes: Partial<Heading>) => Promise<void>} */
async function change(id, changes) {
  announce("conversation", await engine.call("PATCH", `conversations/${id}`, changes));
}

/** @param {Heading} heading */
function rename({ id, title }) {
  const field = make("input", { value: title, required: true, maxLength: 200, ariaLabel: gettext("Title") });
  ask(gettext("Rename conversation"), { field, verb: gettext("Save"), act: () => change(id, { title: field.value }) });
  field.select();
}

/** @param {Heading} heading */
async function chooseModel({ id, model }) {
  /** @type {{results: string[]}} */
  const { results } = await engine.call("GET", "models");
  const choices = results.map((offered, index) => ({
    icon: offered === (model || results[0]) ? "check" : "",
    label: modelName(offered),
    detail: index ? "" : gettext("Default"),
    act: () => change(id, { model: index ? offered : "" }),
  }));
  menu(gettext("Model"), choices);
}

/** @param {Heading} heading */
async function remove(heading) {
  /** @type {{results: Heading[]}} */
  const { results: others } = await engine.call("GET", `conversations/${heading.id}/family`);
  const [own, theirs] = await remindersThatGo(heading.id, others.map(({ id }) => id));
  const all = make("input", { type: "checkbox" });
  const copies = make(
    "div",
    "form",
    make("p", {}, gettext("These hold copies of its turns, and stay unless you delete them too:")),
    make("ul", {}, ...others.map((other) => make("li", {}, distinctTitle(other)))),
    make("label", "choice", all, gettext("Delete them too")),
    theirs,
  );
  ask(gettext("Delete this conversation?"), {
    field: own || others.length ? make("div", "form", own, others.length > 0 && copies) : undefined,
    note: gettext("Its messages, answers and files are erased on every device. This can’t be undone."),
    verb: gettext("Delete"),
    danger: true,
    async act() {
      await engine.call("DELETE", `conversations/${heading.id}${all.checked ? "?family=true" : ""}`);
      for (const gone of [heading, ...(all.checked ? others : [])]) announce("conversation", { ...gone, deleted: true });
      location.replace("#new");
    },
  });
}

/** A fork begins with its original's title. */
function distinctTitle(/** @type {Heading} */ heading) {
  const kind = heading.fork_of ? gettext("Fork") : gettext("Original");
  return [titleOf(heading), kind, localMoment(heading.updated_at)].join(" · ");
}
