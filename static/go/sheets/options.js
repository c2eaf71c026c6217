// The sheet of actions on a whole conversation.

/** @import { Heading } from "../types.js" */
import { localMoment } from "../../shared/dates.js";
import { rowOf } from "../conversation-list.js";
import { projectOf, projects } from "../project-list.js";
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { titleOf } from "../views/headings.js";
import { modelName } from "../starts.js";
import { changeModel } from "./models.js";
import { moveToProject } from "./projects.js";
import { setReminder } from "./reminder-form.js";
import { remindersThatGo } from "./reminders.js";
import { ask, menu } from "./sheet.js";

/** @param {Heading} heading */
export function openOptions(heading) {
  const { id, starred, archived, kept_apart, temporary, model } = heading;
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
      act: () => changeModel(heading),
    },
    !temporary && projects.length > 0 && { icon: "folder", label: gettext("Move to a project"), detail: projectOf(heading)?.name, act: () => moveToProject(heading) },
    !temporary && !heading.apart_by_project && {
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
    !temporary && { icon: "bell", label: gettext("Set a reminder"), act: () => setReminder(id) },
    { icon: "calendar", label: gettext("Go to a date"), act: () => goToDate(id) },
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

/** @param {string} id */
function goToDate(id) {
  const field = make("input", { type: "date", required: true, max: "9999-12-31", ariaLabel: gettext("Date") });
  async function act() {
    const { results } = await engine.call("GET", `conversations/${id}/turns?limit=1&date=${field.value}`);
    location.hash = `c=${id}&turn=${results[0]?.seq ?? 0}`;
  }
  ask(gettext("Go to a date"), { field, verb: gettext("Go"), act });
}

/** @param {Heading} heading */
async function remove(heading) {
  /** @type {{results: Heading[]}} */
  const { results: family } = await engine.call("GET", `conversations/${heading.id}/family`);
  const versions = [heading, ...family.filter((each) => rowOf(each) === rowOf(heading))];
  const others = family.filter((each) => !versions.includes(each));
  const [own, theirs] = await remindersThatGo(versions.map(({ id }) => id), others.map(({ id }) => id));
  const count = versions.length > 1 && make("p", {}, interpolate(gettext("All %s of its versions go."), [versions.length]));
  const all = make("input", { type: "checkbox" });
  const copies = make(
    "div",
    "form",
    make("p", {}, gettext("These hold copies of its turns, and stay unless you delete them too:")),
    make("ul", {}, ...others.map((other) => !other.superseded && make("li", {}, distinctTitle(other)))),
    make("label", "choice", all, gettext("Delete them too")),
    theirs,
  );
  ask(gettext("Delete this conversation?"), {
    field: own || family.length ? make("div", "form", count, own, others.length > 0 && copies) : undefined,
    note: gettext("Its messages, answers and files are erased on every device. This can’t be undone."),
    verb: gettext("Delete"),
    danger: true,
    async act() {
      if (all.checked) await engine.call("DELETE", `conversations/${heading.id}?family=true`);
      else await engine.call("POST", "conversations/delete", { conversation_ids: [heading.id] });
      for (const gone of [...versions, ...(all.checked ? others : [])]) announce("conversation", { ...gone, deleted: true });
      location.replace("#new");
    },
  });
}

/** A fork begins with its original's title. */
function distinctTitle(/** @type {Heading} */ heading) {
  const kind = heading.is_fork ? gettext("Fork") : gettext("Original");
  return [titleOf(heading), kind, localMoment(heading.updated_at)].join(" · ");
}
