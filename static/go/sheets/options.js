// What can be done to a whole conversation.

/** @import { Heading } from "../types.js" */
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { modelName, titleOf } from "../views/headings.js";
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
      label: kept_apart ? gettext("Let other conversations recall this") : gettext("Keep out of other conversations"),
      act: () => change(id, { kept_apart: !kept_apart }),
    },
    {
      icon: "archive",
      label: archived ? gettext("Unarchive") : gettext("Archive"),
      act: () => change(id, { archived: !archived }),
    },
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
function remove(heading) {
  ask(gettext("Delete this conversation?"), {
    note: gettext("Its messages, answers and files are erased on every device. This can’t be undone."),
    verb: gettext("Delete"),
    danger: true,
    async act() {
      await engine.call("DELETE", `conversations/${heading.id}`);
      announce("conversation", { ...heading, deleted: true });
      location.replace("#new");
    },
  });
}
