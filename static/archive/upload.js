// The import page's form: a file dropped anywhere, the size limit, and the upload's progress.

import { find, findAll, onHtmx } from "../desktop/dom.js";

const form = /** @type {HTMLFormElement} */ (find("#upload"));
const picker = /** @type {HTMLInputElement} */ (find("#upload-file"));
const bar = /** @type {HTMLProgressElement} */ (find("progress", form));

// The engine refuses too, but a browser that is still sending shows that as a lost connection.
function checkSize() {
  const size = [...(picker.files ?? [])].reduce((sum, file) => sum + file.size, 0);
  const tooLarge = gettext("An upload can be 4 GB at most. Use “pippa import” for a larger export.");
  picker.setCustomValidity(size > Number(picker.dataset.mostBytes) ? tooLarge : "");
  if (size) picker.reportValidity();
}

picker.addEventListener("change", checkSize);

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("dropping");
});
document.addEventListener("dragleave", () => form.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  form.classList.remove("dropping");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  picker.files = event.dataTransfer.files;
  checkSize();
});

form.addEventListener("htmx:xhr:progress", (event) => {
  const { loaded, total } = /** @type {CustomEvent<ProgressEvent>} */ (event).detail;
  if (total) bar.value = loaded / total;
});

onHtmx("afterRequest", ({ elt, successful }) => {
  if (elt !== form) return;
  bar.removeAttribute("value");
  if (successful) form.reset();
});

addEventListener("beforeunload", (event) => {
  if (form.matches(".htmx-request")) event.preventDefault();
});

// The cards are drawn anew every second, so a screen reader hears only when a state changes.
onHtmx("load", () => {
  const states = findAll(".upload :is(h3, .badge)").map((part) => part.textContent);
  const news = states.join(", ");
  if (find("#upload-news").textContent !== news) find("#upload-news").textContent = news;
});
