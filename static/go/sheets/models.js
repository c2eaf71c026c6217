// The model picker: every connection's models, with search.

/** @import { Heading, Item, Offers, Starts } from "../types.js" */
import { holdsEvery } from "../../shared/words.js";
import { drainNow } from "../drain-scheduler.js";
import { failedWith } from "../outbox/engine.js";
import { projectOf } from "../project-list.js";
import { announce, engine, state, store } from "../session.js";
import { icon, make, redraw } from "../views/dom.js";
import { fetchOffers, modelName, newHash, offers } from "../starts.js";
import { Sheet, ask, rows, searchBox } from "./sheet.js";

/** @param {Starts} starts */
export function chooseForNew(starts) {
  // In a project with a model, the default has to be named.
  const own = projectOf(starts)?.model;
  pick(starts.model || own, (model) => location.replace(newHash({ ...starts, model: model || (own ? offers.models[0].id : "") })));
}

/** @param {Heading} heading */
export function changeModel({ id, model: current }) {
  const move = async (/** @type {string} */ model, confirm = false) =>
    announce("conversation", await engine.call("PATCH", `conversations/${id}`, { model, confirm }));
  pick(current, (model) =>
    move(model).catch((error) => {
      const held = state.outbox.items.filter((item) => item.conversation_id === id);
      if (failedWith(error, "conversation_not_found") && held[0]?.problem) return offerToResend(held, model);
      if (!failedWith(error, "confirmation_required")) throw error;
      ask(gettext("Move this private conversation?"), {
        note: error.message,
        verb: gettext("Move it"),
        danger: true,
        decline: gettext("Cancel"),
        act: () => move(model, true),
      });
    }),
  );
}

/**
 * The engine refused to create their conversation, as when its model has gone.
 * @type {(held: Item[], model: string) => void}
 */
function offerToResend(held, model) {
  ask(interpolate(gettext("Send it to %s instead?"), [modelName(model)]), {
    note: gettext("It was written for another model, which may have been private."),
    verb: gettext("Send again"),
    decline: gettext("Cancel"),
    async act() {
      for (const { request_id, starts } of held) await store.update(request_id, { starts: { ...starts, model } });
      await store.retry(held[0].request_id);
      drainNow();
    },
  });
}

/**
 * Show the models last listed at once, which is all there is offline, and then the engine's.
 * @param {string | undefined} current
 * @param {(model: string) => unknown} choose Given an empty id for the default.
 */
export function pick(current, choose) {
  const box = searchBox(gettext("Search models"));
  const list = make("div", "models");
  const status = make("p", { className: "aside", role: "status" });
  const sheet = new Sheet(gettext("Model"), [make("div", "form", box), list, status], { tall: true });
  // The keyboard would cover the list.
  sheet.dialog.focus();
  let asking = true;

  const draw = () => {
    const { models, unlisted } = offers;
    const choice = (/** @type {Offers["models"][0]} */ offer) => ({
      icon: offer.id === (current || models[0].id) ? "check" : "",
      label: offer.name,
      detail: offer === models[0] ? gettext("Default") : "",
      note: offer.private ? gettext("Private") : undefined,
      async act() {
        await choose(offer === models[0] && !offer.private ? "" : offer.id);
        sheet.close();
      },
    });
    const found = models.filter((offer) => holdsEvery(`${offer.id} ${offer.private ? gettext("Private") : ""}`, box.value));
    const several = models.some(({ connection }) => connection !== models[0].connection);
    redraw(list, found, () =>
      [...new Set(found.map(({ connection }) => connection))].flatMap((name) => {
        const own = found.filter(({ connection }) => connection === name);
        const title = name === "default" ? gettext("Default connection") : name;
        return [several && make("h3", {}, own[0].private && icon("lock"), " ", title), rows(own.map(choice))];
      }),
    );
    const silent = unlisted.filter((name) => name !== "default").join(", ");
    if (!models.length) status.textContent = asking ? "" : gettext("The models can be listed once we're connected.");
    else if (!found.length) status.textContent = gettext("No model has those words.");
    else status.textContent = silent && interpolate(gettext("No list of models came from: %s"), [silent]);
  };
  box.oninput = draw;
  draw();
  fetchOffers()
    .catch(console.warn)
    .then(() => {
      asking = false;
      draw();
    });
}
