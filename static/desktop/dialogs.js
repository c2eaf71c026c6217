// The menus, and the dialogs for renaming and for editing a question.

import { sendOnEnter } from "../shared/enter.js";
import { newId } from "../shared/ids.js";
import { find, findAll, onClick, onHtmx } from "./dom.js";
import "./offer.js";

/** @type {Record<string, (opener: HTMLElement) => Record<string, string | undefined>>} */
const startingValues = {
  rename: () => ({ title: find(".heading").dataset.title }),
  // The ids are generated on opening, so submitting twice makes one version.
  edit: (opener) => ({ text: sourceOf(opener), fork_id: newId(), request_id: newId() }),
};

/**
 * The Markdown of the question or answer that a button belongs to.
 * @param {HTMLElement} button
 */
export function sourceOf(button) {
  return button.closest("[data-source]")?.getAttribute("data-source") ?? "";
}

/** @param {string} name */
export function openDialog(name) {
  /** @type {HTMLDialogElement} */ (find(`#${name}`)).showModal();
}

/**
 * The title or the question in a dialog's form.
 * @param {HTMLElement} form
 */
function typedField(form) {
  return /** @type {HTMLInputElement | HTMLTextAreaElement} */ (find("[name=title], [name=text]", form));
}

for (const field of findAll("#rename form, #edit form").map(typedField)) {
  field.addEventListener("input", () => {
    const onlySpaces = field.required && !field.value.trim();
    field.setCustomValidity(onlySpaces ? gettext("Type something other than spaces.") : "");
  });
}

onClick(".menu > :is(a, button)", (item) => item.parentElement?.hidePopover());

onClick("[data-dialog]", (opener) => {
  const { dialog = "", url } = opener.dataset;
  if (url) {
    const form = find(`#${dialog} form`);
    for (const [name, value] of Object.entries(startingValues[dialog](opener))) {
      Object.assign(find(`[name=${name}]`, form), { value });
    }
    // A question that has files needs no words.
    const hasFiles = Boolean(opener.closest(".question")?.querySelector(".files > :not(.voice-note:has(.bubble:not(:empty)))"));
    const field = typedField(form);
    field.required = !hasFiles;
    field.setCustomValidity("");
    form.setAttribute("hx-post", url);
    htmx.process(form);
  }
  openDialog(dialog);
});

// There is nothing to fill the dialog with.
onHtmx("afterRequest", ({ target, successful }) => {
  if (!successful && target.id === "saw-body") target.closest("dialog")?.close();
});

find("#saw").addEventListener("close", () => find("#saw-body").replaceChildren());

const question = /** @type {HTMLTextAreaElement} */ (find("#edit textarea"));
sendOnEnter(question, () => question.form?.requestSubmit());
