// Updates a turn's steps in place, and answers its requests for consent.

import { decide } from "../shared/consent.js";
import { morph } from "../shared/morph.js";
import { find, findAll, onClick } from "./dom.js";
import { Refused, askJson, showRefusal } from "./engine.js";
import { announceChange } from "./live.js";

/**
 * @param {HTMLElement} turn
 * @param {HTMLElement} stored The engine's latest drawing of it.
 */
export function updateSteps(turn, stored) {
  match(find(".turn-steps", turn), find(".turn-steps", stored), (step, wanted) => {
    wanted.toggleAttribute("open", step.hasAttribute("open"));
    morph(step, wanted);
  });
  // A request never changes, and its buttons must never come to stand for another.
  match(find(".consents", turn), find(".consents", stored), () => {});
}

/**
 * Give `list` the steps of `wanted`, keeping the element of each that it has already.
 * @type {(list: HTMLElement, wanted: HTMLElement, update: (held: HTMLElement, wanted: HTMLElement) => void) => void}
 */
function match(list, wanted, update) {
  const twin = (/** @type {HTMLElement} */ step, /** @type {HTMLElement} */ within) =>
    findAll(`[data-step="${step.dataset.step}"]`, within).at(0);
  for (const step of findAll("[data-step]", list)) if (!twin(step, wanted)) step.remove();
  findAll("[data-step]", wanted).forEach((step, index) => {
    const held = twin(step, list);
    if (held) update(held, step);
    else list.insertBefore(step, list.children[index] ?? null);
  });
}

onClick(".consent button", async (button) => {
  const request = /** @type {HTMLElement} */ (button.closest(".consent"));
  const approved = button.getAttribute("value") === "allow";
  const turn = await decide(request, approved, {
    send: () => askJson("POST", request.dataset.url ?? "", { approved }),
    refusal: (error) => (error instanceof Refused ? error.message : ""),
    tell: showRefusal,
  });
  // Disabling the button took the focus from it.
  if ([button, document.body].some((each) => each === document.activeElement)) (turn ? find("#text") : button).focus();
  if (turn) announceChange(turn.conversation_id);
});
