// The menus, and the dialogs for renaming and for editing a question into a fork.

import { sendOnEnter } from "../shared/enter.js";
import { newId } from "../shared/ids.js";
import { find, onClick, onHtmx } from "./dom.js";

/** @type {Record<string, (opener: HTMLElement) => Record<string, string | undefined>>} */
const startingValues = {
  rename: () => ({ title: find(".heading").dataset.title }),
  // The ids are minted on opening, so asking twice makes one fork.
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

onClick(".menu > :is(a, button)", (item) => item.parentElement?.hidePopover());
onClick("[data-close]", (button) => button.closest("dialog")?.close());

onClick("[data-dialog]", (opener) => {
  const { dialog = "", url } = opener.dataset;
  if (url) {
    const form = find(`#${dialog} form`);
    for (const [name, value] of Object.entries(startingValues[dialog](opener))) {
      Object.assign(find(`[name=${name}]`, form), { value });
    }
    form.setAttribute("hx-post", url);
    htmx.process(form);
  }
  openDialog(dialog);
});

// A form has done its work, or there is nothing to fill the dialog with.
onHtmx("afterRequest", ({ elt, target, successful }) => {
  const spent = successful ? elt.matches("form") : target.id === "saw-body";
  if (spent) target.closest("dialog")?.close();
});

find("#saw").addEventListener("close", () => find("#saw-body").replaceChildren());

const question = /** @type {HTMLTextAreaElement} */ (find("#edit textarea"));
sendOnEnter(question, () => question.form?.requestSubmit());
