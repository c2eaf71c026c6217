// A project's page: adds the files that are picked or dropped, and keeps the page up to date.

import { find, onClick } from "../desktop/dom.js";
import { Refused, ask, report, showRefusal } from "../desktop/engine.js";
import "../desktop/models.js";
import "../desktop/offer.js";
import { keepFresh } from "../desktop/refreshing.js";
import { newId } from "../shared/ids.js";

const picker = /** @type {HTMLInputElement} */ (find("#project-picker"));
const status = find("#adding");
const refresh = keepFresh("project");
/** @type {File[]} */
const waiting = [];

onClick("#add-files", () => picker.click());
onClick("#models > button", () => find("#models").hidePopover());
picker.addEventListener("change", () => {
  add([...(picker.files ?? [])]);
  picker.value = "";
});

document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  add([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

/**
 * Add files one at a time, and then name each that was not added.
 * @param {File[]} files
 */
async function add(files) {
  const isUnderWay = waiting.length > 0;
  waiting.push(...files);
  if (isUnderWay) return;
  showRefusal("");
  const problems = [];
  for (; waiting.length; waiting.shift()) {
    const { name } = waiting[0];
    status.textContent = interpolate(gettext("Adding %s…"), [name]);
    try {
      await upload(waiting[0]);
    } catch (error) {
      if (!(error instanceof Refused)) report(error);
      const reason = error instanceof Refused ? error.message : "";
      problems.push(`${interpolate(gettext("%s was not added."), [name])} ${reason}`);
    }
  }
  status.textContent = "";
  showRefusal(problems.join(" "));
  refresh();
}

/** @param {File} body */
async function upload(body) {
  // A dropped folder would otherwise look like a lost engine.
  if (!(await body.slice(0, 1).arrayBuffer().catch(() => null))) throw new Refused({ code: "unreadable", message: "" });
  const id = newId();
  // With no signal, a large file on a slow line has no time limit.
  await ask(`/api/attachments/${id}?${new URLSearchParams({ name: body.name })}`, { method: "PUT", body, signal: null });
  await ask(picker.dataset.url + id, { method: "PUT" });
}
