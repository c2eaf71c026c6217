// The forms that create, change and delete a project.

/** @import { Project, WholeProject } from "../types.js" */
import { newId } from "../../shared/ids.js";
import { failedWith } from "../outbox/engine.js";
import { refreshProjects } from "../project-list.js";
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { pick } from "./models.js";
import { ask } from "./sheet.js";

const LONGEST_NAME = 200;
const LONGEST_INSTRUCTIONS = 50_000;

/** @param {(project: Project) => void} created */
export function addProject(created) {
  const id = newId();
  openForm(gettext("New project"), {}, async (values) => {
    await engine.call("POST", "projects", { id, ...values });
    // An earlier try may have arrived without its reply, and the form been changed since.
    created(await change(id, values));
  });
}

/** @param {string} id */
export async function editProject(id) {
  openForm(gettext("Edit this project"), await engine.call("GET", `projects/${id}`), (values) => change(id, values));
}

/** @type {(id: string, changes: object) => Promise<Project>} */
async function change(id, changes) {
  const project = await engine.call("PATCH", `projects/${id}`, changes);
  await refreshProjects();
  return project;
}

/** @type {(title: string, project: Partial<WholeProject>, save: (values: object) => Promise<unknown>) => void} */
function openForm(title, project, save) {
  const name = make("input", { value: project.name ?? "", required: true, maxLength: LONGEST_NAME, dir: "auto" });
  const instructions = make("textarea", { value: project.instructions ?? "", rows: 5, maxLength: LONGEST_INSTRUCTIONS, dir: "auto" });
  const [persona, apart] = [project.replaces_persona, project.kept_apart].map((checked) => make("input", { type: "checkbox", checked }));
  const field = make(
    "div",
    "form",
    make("label", {}, gettext("Name"), name),
    make("label", {}, gettext("Instructions"), instructions),
    make("label", "choice", persona, gettext("Use them in place of Pippa’s persona")),
    make("label", "choice", apart, gettext("Keep this project apart")),
  );
  const values = () => ({ name: name.value, instructions: instructions.value, replaces_persona: persona.checked, kept_apart: apart.checked });
  const note = gettext("Kept apart, its conversations recall only each other and its files. They give and get no facts.");
  ask(title, { field, note, verb: gettext("Save"), act: () => save(values()) });
  name.focus();
}

/** @param {Project} project */
export function chooseModel({ id, model: current }) {
  pick(current, (model) =>
    change(id, { model }).catch((error) => {
      if (!failedWith(error, "confirmation_required")) throw error;
      const act = () => change(id, { model, confirm: true });
      ask(gettext("Move this private project?"), { note: error.message, verb: gettext("Move it"), danger: true, decline: gettext("Cancel"), act });
    }),
  );
}

/** @param {Project} project */
export function removeProject({ id, kept_apart }) {
  const all = make("input", { type: "checkbox" });
  const otherwise = kept_apart ? gettext("Otherwise they stay in your list, each kept apart.") : gettext("Otherwise they stay in your list.");
  ask(gettext("Delete this project?"), {
    field: make(
      "div",
      "form",
      make("p", {}, gettext("Its instructions and files are erased on every device. This can’t be undone.")),
      make("label", "choice", all, gettext("Delete its conversations too, and end their reminders")),
    ),
    note: otherwise,
    verb: gettext("Delete"),
    danger: true,
    async act() {
      await engine.call("DELETE", `projects/${id}?conversations=${all.checked}`);
      announce("stale");
    },
  });
}
