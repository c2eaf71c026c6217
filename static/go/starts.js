// What a new conversation starts with: the models on offer, and the options that its messages carry.

/** @import { Conversation } from "./conversation.js" */
/** @import { Heading, Offers, Starts } from "./types.js" */
import { announce, engine, offlineCache, state } from "./session.js";

/** @type {Offers} As the engine last listed them, so that one can be chosen offline. */
export let offers = { models: [], unlisted: [] };

export async function loadOffers() {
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
export const isPrivate = (/** @type {any} */ { private: marked, model, project_id }) =>
  marked ?? ((model || !project_id) && offerOf(model)?.private);
