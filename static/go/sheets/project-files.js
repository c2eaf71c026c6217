// A project's files. They are read from the engine, and added only while it can be reached.

/** @import { Attachment, WholeProject } from "../types.js" */
import { newId } from "../../shared/ids.js";
import { engine, on } from "../session.js";
import { make, redraw, setText } from "../views/dom.js";
import { attempt, button, explain, iconButton, onTap } from "../views/toast.js";
import { openAttachment, sizeOf } from "./attachment.js";
import { Sheet, ask, notice } from "./sheet.js";

/** @param {string} id */
export async function openProjectFiles(id) {
  const read = async () => /** @type {WholeProject} */ (await engine.call("GET", `projects/${id}`)).attachments;
  const first = await read();
  const [list, status] = [make("div"), make("p", { className: "aside", role: "status" })];
  const sheet = new Sheet(gettext("Files"), [status, list], { tall: true });
  const picker = make("input", { type: "file", multiple: true, hidden: true, onchange: () => attempt(add) });
  sheet.dialog.append(make("div", "sheet-foot", button(gettext("Add files"), () => picker.click(), "pill primary wide"), picker));
  const refresh = async () => draw(await read());

  /** @param {Attachment[]} files */
  function draw(files) {
    const nothing = make("p", "aside nothing", gettext("Pippa reads a project’s files in each of its conversations."));
    redraw(list, files, () => [offer(files, refresh), files.length ? make("ul", "rows", ...files.map(row)) : nothing]);
  }

  /** @param {Attachment} file */
  function row(file) {
    const detail = file.reading === "waiting" ? gettext("Reading…") : (file.problem ?? sizeOf(file.size));
    const open = onTap(make("button", {}, make("p", { dir: "auto" }, file.name), make("small", {}, detail)), () => openAttachment(file));
    const question = interpolate(gettext("Remove %s?"), [file.name]);
    const note = gettext("It is erased from this project, with its summaries. This can’t be undone.");
    const act = () => engine.call("DELETE", `projects/${id}/attachments/${file.id}`).then(refresh);
    const remove = () => ask(question, { note, verb: gettext("Remove"), danger: true, act });
    return make("li", "fact", open, iconButton("trash", interpolate(gettext("Remove %s"), [file.name]), remove));
  }

  async function add() {
    const [files, problems] = [[...(picker.files ?? [])], /** @type {string[]} */ ([])];
    picker.value = "";
    for (const file of files) {
      setText(status, interpolate(gettext("Adding %s…"), [file.name]));
      await upload(id, file).catch((error) => problems.push(interpolate(gettext("%s was not added."), [file.name]), explain(error)));
    }
    setText(status, problems.join(" "));
    await refresh();
  }

  on("stale", () => refresh().catch(console.warn), sheet.signal);
  draw(first);
}

/** @type {(projectId: string, file: File) => Promise<void>} */
async function upload(projectId, file) {
  const id = newId();
  await engine.call("PUT", `attachments/${id}?${new URLSearchParams({ name: file.name })}`, await file.arrayBuffer());
  await engine.call("PUT", `projects/${projectId}/attachments/${id}`);
}

/** @type {(files: Attachment[], refresh: () => unknown) => Element | false} */
function offer(files, refresh) {
  const unread = files.filter(({ unread_rest }) => unread_rest);
  const tokens = unread.reduce((sum, { unread_rest }) => sum + (unread_rest?.tokens ?? 0), 0).toLocaleString(document.documentElement.lang);
  const text = gettext("About %(tokens)s tokens have no summary yet, because summaries cost model calls. Pippa still finds passages in them.");
  const accept = async () => {
    for (const { id } of unread) await engine.call("POST", `attachments/${id}/read-rest`);
    await refresh();
  };
  return unread.length > 0 && notice(interpolate(text, { tokens }, true), gettext("Read the rest"), accept);
}
