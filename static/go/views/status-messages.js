// The status messages that the phone words itself, without the engine.

/** @import { Conversation } from "../conversation.js" */
/** @import { Entry, Problem, Starts } from "../types.js" */
import { isUnfinished } from "../offline-cache.js";
import { waitsFor } from "../outbox/item.js";
import { state } from "../session.js";

/**
 * A true sentence for the waiting line, or none if there is nothing to wait for.
 * @type {(entry: Entry, conversation: Conversation, activity: string) => string}
 */
export function sentenceFor({ turn, item }, conversation, activity) {
  const { reach, outbox } = state;
  if (item) {
    if (item.problem) return "";
    if (waitsFor(item, outbox.items)) return gettext("I'm holding this until you decide about the message above.");
    if (reach === "unpaired") return gettext("I'm holding this until this phone is paired again.");
    if (reach === "away" || !navigator.onLine) return gettext("I'm holding this until we're connected.");
    if (item.tries) return gettext("This is safe with me. I'm still trying to get it through.");
    return item.attachments.length ? gettext("I'm bringing your files over.") : gettext("I have your message.");
  }
  if (!turn || !isUnfinished(turn)) return "";
  if (reach === "away" || reach === "unpaired") return gettext("I have this. You'll see my answer once we're connected.");
  if (turn !== conversation.current) return gettext("I'll get to this right after the one before.");
  return activity || gettext("I have your message.");
}

/** @type {(problem: Problem, starts?: Starts) => string} */
export function refusal({ code }, starts) {
  if (code === "invalid" && starts?.model) return gettext("I couldn't start this with its model. Try again, or choose another under ⋯.");
  const reasons = /** @type {Record<string, string>} */ ({
    too_large: gettext("I couldn't take this, because it's too large."),
    conversation_deleted: gettext("I couldn't add this, because the conversation was deleted."),
    turned_away: gettext("Something between us keeps turning this away. It may be too large for your proxy."),
    request_id_conflict: gettext("This got mixed up with another message. Edit it to send it afresh."),
    attachment_conflict: gettext("A file here got mixed up with another. Edit this to send it afresh."),
  });
  return reasons[code] ?? gettext("I couldn't take this as it is. Edit it, or try again.");
}
