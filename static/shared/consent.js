// Sends the answer to a request for consent, and says what became of it.

/** Long enough that a double click cannot answer the request that moves into the first one's place. */
const SETTLE_MS = 600;

/**
 * @template {Record<string, any>} Turn
 * @param {HTMLElement} request Its `.consent` element, inside the turn's fieldset of them.
 * @param {boolean} approved
 * @param {object} surface
 * @param {() => Promise<Turn>} surface.send
 * @param {(error: unknown) => string} surface.refusal The engine's reason, if it was the engine that refused.
 * @param {(sentence: string) => void} surface.tell For what must outlast the request's element.
 * @returns {Promise<Turn | undefined>} The turn, if the engine has the answer.
 */
export async function decide(request, approved, { send, refusal, tell }) {
  const all = /** @type {HTMLFieldSetElement} */ (request.closest("fieldset"));
  all.disabled = true;
  request.querySelector("[role=alert]")?.remove();
  try {
    const turn = await send();
    const step = turn.steps.find((/** @type {{id: string}} */ { id }) => id === request.dataset.step);
    if (approved && step?.status === "declined") tell(gettext("That had already been declined, so it did not run."));
    if (!approved && step && step.status !== "declined") tell(gettext("That had already been allowed, and the first answer stands."));
    setTimeout(() => (all.disabled = false), SETTLE_MS);
    return turn;
  } catch (error) {
    const alert = Object.assign(document.createElement("p"), { role: "alert" });
    alert.textContent = refusal(error) || gettext("Your answer may not have reached Pippa. Try again when you are connected.");
    request.append(alert);
    all.disabled = false;
  }
}
