// Says whether the open conversation is private or temporary, and offers a new one its model and that switch.

/** @import { Conversation } from "../conversation.js" */
/** @import { Heading, Offers, Starts } from "../types.js" */
import { projectOf } from "../project-list.js";
import { announce, engine, offlineCache, state } from "../session.js";
import { byId, icon, make, redraw, setText } from "./dom.js";
import { button, onTap } from "./toast.js";

/** @type {Offers} As the engine last listed them, so that one can be chosen offline. */
export let offers = { models: [], unlisted: [] };
/** @type {Conversation} */
let open;

export async function watchStanding() {
  onTap(byId("model"), async () => (await import("../sheets/models.js")).chooseForNew(open.starts));
  onTap(byId("temporary"), () => location.replace(newHash({ ...open.starts, temporary: open.starts.temporary ? "" : "true" })));
  offers = (await offlineCache.copy("models")) ?? offers;
}

export async function fetchOffers() {
  const listed = await engine.call("GET", "models");
  if (listed.models) offlineCache.saveCopy("models", (offers = listed));
  announce("changed");
  return listed;
}

/** The address of a new conversation. */
export const newHash = (/** @type {Starts} */ starts) =>
  ["#new", String(new URLSearchParams(Object.entries(starts).filter(([, value]) => value)))].filter(Boolean).join("&");

const offerOf = (model = "") => (model ? offers.models.find(({ id }) => id === model) : offers.models[0]);

export const modelName = (model = "") => offerOf(model)?.name ?? (model || gettext("Default"));

/**
 * What a message needs to create its conversation. Later ones carry it too: the first may be discarded, and
 * one that is refused may be sent as new.
 * @type {(conversation: Conversation, heading: Heading) => Starts | undefined}
 */
export function startsFor({ id, isBlank, starts }, heading) {
  const earlier = state.outbox.items.find((item) => item.conversation_id === id)?.starts;
  const { model = "", temporary } = isBlank ? starts : heading;
  // A private default is named, since the default may change before the message arrives.
  const named = isPrivate(isBlank ? starts : heading) && (model || offerOf()?.id);
  const fields = { ...(isBlank ? starts : earlier), ...(named && { model: named }), ...(temporary && { temporary: "true" }) };
  return Object.keys(fields).length ? fields : undefined;
}

/** The engine's mark or, until it has the conversation, that of its model. */
const isPrivate = (/** @type {any} */ { private: marked, model, project_id }) =>
  marked ?? ((model || !project_id) && offerOf(model)?.private);

/** @type {(conversation: Conversation, heading: Heading) => void} */
export function drawStanding(conversation, heading) {
  open = conversation;
  const chosen = conversation.isBlank ? conversation.starts : heading;
  const project = projectOf(chosen);
  // Until the engine has it, it has its project's model unless another was chosen.
  const inherited = project && !("private" in chosen || chosen.model) && { model: project.model, private: project.private };
  /** @type {Partial<Heading>} */
  const shown = { ...chosen, ...inherited };
  const toProject = async () => project && (await import("../sheets/projects.js")).openProject(project);
  const isOpen = conversation.status !== "deleted";
  const [closed, temporary] = [isOpen && isPrivate(shown), isOpen && shown.temporary];
  const canKeep = conversation.turns.length > 0;
  const keep = async () => announce("conversation", await engine.call("PATCH", `conversations/${open.id}`, { temporary: false }));
  setText(byId("model"), interpolate(gettext("Model: %s"), [modelName(shown.model)]));
  byId("temporary").ariaChecked = String(Boolean(temporary));
  byId("temporary").hidden = Boolean(project);
  redraw(byId("standing"), [closed, temporary, canKeep, project], () => [
    project && make("p", {}, icon("folder"), make("span", {}, project.name), button(gettext("Project"), toProject)),
    Boolean(closed) && make("p", {}, icon("lock"), gettext("Private: it goes only to private connections.")),
    Boolean(temporary) &&
      make(
        "p",
        {},
        icon("timer"),
        make("span", {}, gettext("Temporary: not remembered, and erased a day after its last message.")),
        canKeep && button(gettext("Keep it"), keep),
      ),
  ]);
}
