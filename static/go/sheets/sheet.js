// Sheets: everything that is not the conversation. They load when first used.

/** @import { Child } from "../views/dom.js" */
import { byId, fill, icon, make } from "../views/dom.js";
import { attempt, button, iconButton, onTap, toast } from "../views/toast.js";

const PULL_TO_CLOSE = 60;

// The sheets' styles and translations are no part of the first load either.
await Promise.all([
  load(make("link", { rel: "stylesheet", href: new URL("../css/sheets.css", import.meta.url).href })),
  load(make("script", { src: byId("catalog").dataset.whole })),
]);

/** @param {HTMLElement} element */
export function load(element) {
  return new Promise((resolve) => {
    element.onload = element.onerror = resolve;
    document.head.append(element);
  });
}

export class Sheet {
  body = make("div", { className: "sheet-body", tabIndex: 0 });
  #open = new AbortController();
  /** Aborted when the sheet closes. */
  signal = this.#open.signal;

  constructor(/** @type {string} */ title, /** @type {Child[]} */ children = [], { tall = false } = {}) {
    this.heading = make("h2", {}, title);
    const bar = make("div", "bar", this.heading, iconButton("close", gettext("Close"), () => this.close()));
    const className = tall ? "sheet tall" : "sheet";
    const dialog = (this.dialog = make("dialog", { className, ariaLabel: title, tabIndex: -1 }, bar, this.body));
    fill(this.body, ...children);
    dialog.onclose = () => {
      this.#open.abort();
      dialog.remove();
    };
    dialog.onclick = ({ target, clientY }) => {
      const outside = target === dialog && clientY < dialog.getBoundingClientRect().top;
      // A link to where the app already is changes no hash, and should still put the sheet away.
      if (outside || (target instanceof Element && target.closest("a[href^='#']"))) this.close();
    };
    bar.onpointerdown = (down) => {
      bar.onpointermove = (move) => move.buttons && move.clientY - down.clientY > PULL_TO_CLOSE && this.close();
    };
    document.body.append(dialog);
    dialog.showModal();
    (dialog.querySelector("textarea") ?? dialog.querySelector("input") ?? dialog).focus();
  }

  close() {
    this.dialog.close();
  }
}

/** @typedef {{icon: string, label: string, act: () => unknown, detail?: string, note?: string, danger?: boolean}} Choice */

/** @param {(Choice | false)[]} choices */
export function rows(choices) {
  const row = (/** @type {Choice} */ { label, act, detail, note, danger, icon: name }) => {
    const words = make("span", {}, label, note && make("small", { ariaHidden: "true" }, note));
    const properties = { className: danger ? "danger" : "", ariaDescription: note };
    return make("li", {}, onTap(make("button", properties, icon(name), words, detail && make("small", {}, detail)), act));
  };
  return make("ul", "rows", ...choices.map((choice) => choice && row(choice)));
}

/** A sheet of choices. It stays open, with the reason, if the one that is chosen fails. */
export function menu(/** @type {string} */ title, /** @type {(Choice | false)[]} */ choices) {
  const closing = (/** @type {Choice} */ choice) => ({
    ...choice,
    async act() {
      await choice.act();
      sheet.close();
    },
  });
  const sheet = new Sheet(title, [rows(choices.map((choice) => choice && closing(choice)))]);
  return sheet;
}

/**
 * A sheet with one button that does something. It closes only when that has worked, so nothing typed is lost.
 * @param {string} title
 * @param {{field?: Element, note?: string, verb: string, danger?: boolean, decline?: string, other?: Element, act: (submitter: Element | null) => unknown}} form
 */
export function ask(title, { field, note, verb, danger, decline, other, act }) {
  const submit = make("button", danger ? "pill danger" : "pill primary", verb);
  const refuse = decline && button(decline, () => sheet.close());
  const form = make("form", "form", field, note && make("p", "aside", note), submit, other, refuse);
  const sheet = new Sheet(title, [form]);
  form.onsubmit = async (event) => {
    event.preventDefault();
    // `required` lets spaces through.
    const needed = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll(":required"));
    if ([...needed].some(({ value }) => !value.trim())) return toast(gettext("That can't be only spaces."));
    submit.disabled = true;
    await attempt(async () => {
      await act(event.submitter);
      sheet.close();
    });
    submit.disabled = false;
  };
}

/** @type {(text: string, label: string, act: () => unknown) => Element} */
export const notice = (text, label, act) => make("div", "card notice", make("p", {}, text), button(label, act));

/** Results follow the typing, so Enter only puts the keyboard away. */
export function searchBox(/** @type {string} */ label) {
  const box = make("input", { type: "search", ariaLabel: label, placeholder: label, enterKeyHint: "search" });
  box.onkeydown = ({ key, isComposing }) => void (key === "Enter" && !isComposing && box.blur());
  return box;
}

/** @param {[string | Element, string][]} pairs A term may be a ready `dt`. */
export function facts(pairs) {
  const term = (/** @type {string | Element} */ name) => (name instanceof Element ? name : make("dt", {}, name));
  return make("dl", "facts", ...pairs.flatMap(([name, value]) => [term(name), make("dd", {}, value)]));
}

/** A message that was not sent: its words, and the names of its files. */
export function quotation(/** @type {{text: string, files: {name: string}[]}} */ { text, files }) {
  const names = files.map(({ name }) => make("p", "aside", icon("file"), " ", name));
  return make("div", { className: "quotation", tabIndex: 0 }, text && make("p", {}, text), ...names);
}

/** Hand the person a file. */
export function save(/** @type {string} */ name, /** @type {Blob} */ content) {
  const link = make("a", { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
