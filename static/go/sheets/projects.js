// Projects: the list, one project with its conversations, and moving a conversation among them.

/** @import { Heading, Project } from "../types.js" */
import { listedHeadings } from "../conversation-list.js";
import { projectOf, projects } from "../project-list.js";
import { announce, engine, on } from "../session.js";
import { make, redraw, setText } from "../views/dom.js";
import { drawHeadings } from "../views/headings.js";
import { modelName, newHash } from "../starts.js";
import { button } from "../views/toast.js";
import { openProjectFiles } from "./project-files.js";
import { addProject, chooseModel, editProject, removeProject } from "./project-forms.js";
import { Sheet, menu, rows } from "./sheet.js";

const marks = (/** @type {Project} */ project) =>
  [project.private && gettext("Private"), project.kept_apart && gettext("Kept apart")].filter(Boolean).join(" · ");

export function openProjects() {
  const list = make("div");
  const sheet = new Sheet(gettext("Projects"), [list], { tall: true });
  const add = button(gettext("New project"), () => addProject(openProject), "pill primary wide");
  sheet.dialog.append(make("div", "sheet-foot", add));
  const choice = (/** @type {Project} */ project) => ({ icon: "folder", label: project.name, detail: marks(project), act: () => openProject(project) });
  const about = gettext("A project keeps conversations together, with instructions, files and a model that they share.");
  const draw = () => redraw(list, projects, () => [projects.length ? rows(projects.map(choice)) : make("p", "aside nothing", about)]);
  on("changed", draw, sheet.signal);
  draw();
}

/**
 * Show what the phone holds of it at once, which is all there is offline, and then the engine's list.
 * @param {Project} opened
 */
export function openProject(opened) {
  const { id } = opened;
  const [settings, list, nothing] = [make("div"), make("ul", "rows"), make("p", "aside")];
  const more = button(gettext("Show more"), () => read(page?.next));
  const body = [settings, make("h3", {}, gettext("Conversations")), list, nothing, make("div", "buttons", more)];
  const sheet = new Sheet(opened.name, body, { tall: true });
  const start = make("a", { className: "pill primary wide", href: newHash({ project_id: id }) }, gettext("Start a conversation"));
  // The sheets beneath would stay, if the app is at that address already.
  start.onclick = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  sheet.dialog.append(make("div", "sheet-foot", start));
  /** @type {{results: Heading[], next: string | null} | undefined} */
  let page;

  function draw() {
    const project = projectOf({ project_id: id });
    if (!project) return sheet.close();
    setText(sheet.heading, project.name);
    redraw(settings, project, () => [
      marks(project) && make("p", "aside", marks(project)),
      rows([
        { icon: "edit", label: gettext("Name and instructions"), act: () => editProject(id) },
        { icon: "file", label: gettext("Files"), act: () => openProjectFiles(id) },
        { icon: "settings", label: gettext("Model"), detail: modelName(project.model), act: () => chooseModel(project) },
        { icon: "trash", label: gettext("Delete this project"), danger: true, act: () => removeProject(project) },
      ]),
    ]);
    const headings = page?.results ?? listedHeadings().filter(({ project_id }) => project_id === id);
    drawHeadings(list, headings);
    setText(nothing, headings.length ? "" : gettext("Start one here, or move one in from its own menu."));
    more.hidden = !page?.next;
  }

  /** @param {string | null} [cursor] */
  async function read(cursor) {
    const query = new URLSearchParams({ project: id, superseded: "false", cursor: cursor ?? "" });
    const { results, next } = await engine.call("GET", `conversations?${query}`);
    page = { results: [...((cursor && page?.results) || []), ...results], next };
    draw();
  }

  on("changed", draw, sheet.signal);
  draw();
  read().catch(console.warn);
}

/** @param {Heading} heading */
export function moveToProject({ id, project_id: current }) {
  const move = async (/** @type {string | null} */ project_id) =>
    announce("conversation", await engine.call("PATCH", `conversations/${id}`, { project_id }));
  const withdrawn = gettext("In a project that is kept apart, it gives nothing to the rest, and the facts that it gave are withdrawn.");
  const choices = projects.map((project) => ({
    icon: project.id === current ? "check" : "folder",
    label: project.name,
    detail: marks(project),
    act: () => move(project.id),
  }));
  const sheet = menu(gettext("Move to a project"), [...choices, Boolean(current) && { icon: "close", label: gettext("No project"), act: () => move(null) }]);
  if (projects.some(({ kept_apart }) => kept_apart)) sheet.body.append(make("p", "aside", withdrawn));
}
