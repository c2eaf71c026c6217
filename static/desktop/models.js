// The model picker's search and arrow keys. The engine draws the list.

import { isComposing } from "../shared/enter.js";
import { holdsEvery } from "../shared/words.js";
import { find, findAll } from "./dom.js";

const picker = find("#models");
const matches = () => findAll("[data-words]:not([hidden])", picker);

picker.addEventListener("input", ({ target }) => {
  const { value } = /** @type {HTMLInputElement} */ (target);
  for (const model of findAll("[data-words]", picker)) model.hidden = !holdsEvery(model.dataset.words ?? "", value);
  const shown = new Set(matches().map((model) => model.dataset.connection));
  for (const title of findAll("h2", picker)) title.hidden = !shown.has(title.dataset.connection);
  find("[role=status]", picker).textContent = shown.size ? "" : gettext("No model has those words.");
});

picker.addEventListener("keydown", (event) => {
  const [box] = findAll("input", picker);
  if (!box || isComposing(event)) return;
  const stops = [box, ...matches()];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops.at((stops.findIndex((each) => each === event.target) + step) % stops.length)?.focus();
  } else if (event.key === "Enter" && event.target === box && /** @type {HTMLInputElement} */ (box).value.trim()) {
    event.preventDefault();
    stops[1]?.click();
  }
});

// What was drawn for one conversation must not be chosen from in the next, while its own list loads.
const waiting = [...picker.childNodes];
picker.addEventListener("beforetoggle", (event) => {
  if (/** @type {ToggleEvent} */ (event).newState === "open") picker.replaceChildren(...waiting);
});
