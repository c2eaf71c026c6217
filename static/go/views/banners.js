// The warning banners outside the conversation.

import { findStrandedDraft } from "../draft.js";
import { on, state, store } from "../session.js";
import { byId, make, redraw } from "./dom.js";
import { fetchOffers } from "../starts.js";
import { button, reloadButton } from "./toast.js";

const once = { restored: false, builtIn: false };
/** @type {string | undefined} */
let stranded;

export function watchForBanners() {
  on("restored", () => (once.restored = true));
  on("stale", checkDrafts);
  on("drafts", checkDrafts);
  on("conversation", ({ deleted }) => deleted && checkDrafts());
  let asked = false;
  on("stale", async () => {
    if (asked) return;
    asked = true;
    once.builtIn = (await fetchOffers().catch(() => ({}))).built_in;
    drawBanners();
  });
}

export async function checkDrafts() {
  stranded = await findStrandedDraft();
  drawBanners();
}

export function drawBanners() {
  const { seal, resetNotice, items } = state.outbox;
  const unpaired = state.reach === "unpaired";
  const elsewhere = items.find((item) => item.problem && !location.hash.includes(item.conversation_id));
  const offerDraft = async () => (await import("../sheets/draft.js")).offerDraft(String(stranded));
  redraw(byId("banners"), [unpaired, state.storageLost, seal, resetNotice, once, stranded, elsewhere?.request_id], () => [
    state.storageLost && banner(gettext("This phone's storage isn't answering."), reloadButton()),
    stranded && banner(gettext("A conversation is gone, but your draft for it is here."), button(gettext("Show"), offerDraft)),
    unpaired &&
      banner(gettext("This phone is no longer paired. Its unsent messages are safe."), link("#pair=", gettext("Pair again"))),
    seal && banner(gettext("I can't store new messages on this phone."), link("#settings", gettext("Settings"))),
    elsewhere &&
      banner(gettext("A message in another conversation needs you."), link(`#c=${elsewhere.conversation_id}`, gettext("Show"))),
    resetNotice &&
      banner(
        gettext("This phone has a new outbox. Unsent messages may be in the damaged copy, under Settings."),
        button(gettext("Dismiss"), () => store.dismissResetNotice()),
      ),
    once.restored &&
      banner(gettext("Pippa was restored from a backup. Anything said after it is gone."), dismiss("restored")),
    once.builtIn &&
      banner(gettext("I'm using my small built-in model. Choose a better one in Settings on the desktop."), dismiss("builtIn")),
  ]);
}

/** @type {(text: string, action: Element) => Element} */
const banner = (text, action) => make("div", "banner", make("p", {}, text), action);

/** @type {(href: string, label: string) => Element} */
const link = (href, label) => make("a", { className: "pill", href }, label);

/** @param {keyof typeof once} name */
function dismiss(name) {
  return button(gettext("Dismiss"), () => {
    once[name] = false;
    drawBanners();
  });
}
