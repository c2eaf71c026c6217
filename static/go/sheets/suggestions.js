// Memories and instructions from another product, which wait to be accepted, and a box to paste more.

/** @import { Suggestion, Suggestions } from "../types.js" */
import { announce, engine } from "../session.js";
import { fill, make } from "../views/dom.js";
import { button, toast } from "../views/toast.js";
import { Sheet, ask, notice } from "./sheet.js";

/** @param {string} source */
export const importedFrom = (source) =>
  source === "pasted" ? gettext("From a pasted list") : interpolate(gettext("Imported from %(source)s"), { source }, true);

/** @param {Suggestions} waiting */
export const suggestionsNotice = ({ count }) =>
  count ? notice(gettext("Memories or instructions from elsewhere are waiting for you."), gettext("Review them"), openSuggestions) : null;

export function pasteMemories() {
  const field = make("textarea", { rows: 6, required: true, dir: "auto", ariaLabel: gettext("Memories, one to a line") });
  ask(gettext("Paste a list of memories"), {
    field,
    note: gettext("Copy them from your other assistant’s settings, or ask it to list all that it remembers about you."),
    verb: gettext("Review them"),
    async act() {
      const counts = await engine.call("POST", "suggestions", { text: field.value });
      announce("memory");
      if (!counts.new && !counts.too_many) return toast(gettext("All of those have been offered before."));
      await openSuggestions();
      if (counts.too_many) toast(interpolate(gettext("Too many are waiting, so %s did not fit. Review these, then paste the list again."), [counts.too_many]));
    },
  });
}

/** @typedef {(listed: Suggestion[], kept: Suggestion[]) => Promise<void>} Decide */

async function openSuggestions() {
  const waiting = await engine.call("GET", "suggestions");
  const sheet = new Sheet(gettext("Memories from elsewhere"), [], { tall: true });

  /** @type {Decide} */
  async function decide(listed, kept) {
    const declined = listed.filter((each) => !kept.includes(each));
    const [accept, decline] = [kept, declined].map((some) => some.map(({ id }) => id));
    const left = await engine.call("POST", "suggestions/decisions", { accept, decline });
    announce("memory");
    draw(left);
  }

  // What has been unticked stays so while instructions are decided.
  const unticked = new Set();

  /** @param {Suggestions} left */
  function draw({ results }) {
    if (!results.length) return sheet.close();
    const memories = results.filter(({ kind }) => kind === "fact");
    fill(
      sheet.body,
      make("p", "aside", gettext("Pippa uses none of this until you accept it. What you decline is not offered again.")),
      ...results.filter(({ kind }) => kind === "instructions").map((each) => instructionsCard(each, decide)),
      memories.length > 0 && memoriesCard(memories, unticked, decide),
    );
    sheet.body.focus();
  }
  draw(waiting);
}

/** @type {(suggestion: Suggestion, decide: Decide) => Element} */
function instructionsCard(suggestion, decide) {
  const names = { source: suggestion.imported_from, name: suggestion.project_name || "…" };
  const [title, verb] = suggestion.project_id
    ? [gettext("From %(source)s, for the project “%(name)s”"), gettext("Add to its instructions")]
    : [gettext("Your instructions from %(source)s"), gettext("Add to my instructions")];
  return make(
    "section",
    "card",
    make("p", {}, make("strong", {}, interpolate(title, names, true))),
    make("div", { className: "quotation", tabIndex: 0 }, make("p", { dir: "auto" }, suggestion.text)),
    make(
      "div",
      "buttons",
      button(gettext("Decline"), () => decide([suggestion], [])),
      button(verb, () => decide([suggestion], [suggestion]), "pill primary"),
    ),
  );
}

/** @type {(memories: Suggestion[], unticked: Set<string>, decide: Decide) => Element} */
function memoriesCard(memories, unticked, decide) {
  const rows = memories.flatMap(({ id, text, imported_from }, place) => {
    const box = make("input", { type: "checkbox", checked: !unticked.has(id) });
    box.onchange = () => void (box.checked ? unticked.delete(id) : unticked.add(id));
    const heading = imported_from !== memories[place - 1]?.imported_from && make("p", "aside", importedFrom(imported_from));
    return [heading, make("label", "choice", box, make("span", { dir: "auto" }, text))];
  });
  const keep = () => decide(memories, memories.filter(({ id }) => !unticked.has(id)));
  return make(
    "section",
    "card",
    make("p", {}, make("strong", {}, gettext("Untick what is wrong, or what Pippa should not know"))),
    make("div", "form", ...rows),
    make("div", "buttons", button(gettext("Keep none"), () => decide(memories, [])), button(gettext("Keep the ticked ones"), keep, "pill primary")),
  );
}
