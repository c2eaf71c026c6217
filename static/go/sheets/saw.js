// What Pippa saw: the whole conversation as one bar, and what each part of it held.

/** @import { Context, Part, Turn } from "../types.js" */
import { engine } from "../session.js";
import { make } from "../views/dom.js";
import { titleOf } from "../views/headings.js";
import { excerpt } from "./excerpt.js";
import { Sheet, facts } from "./sheet.js";
import { stepList } from "./steps.js";

const EXCERPT_CHARACTERS = 240;

/** In the order of painting, so that single turns lie on top of the ranges that hold them. */
const KINDS = /** @type {Record<string, string>} */ ({
  facts: gettext("Facts about you"),
  project: gettext("The project’s files"),
  summary: gettext("Summarised"),
  digest: gettext("Stood in for by excerpts"),
  said: gettext("Your own words, without the answers"),
  verbatim: gettext("Word for word"),
  recalled: gettext("Recalled"),
  pinned: gettext("Pinned"),
  other: gettext("Other"),
});

const YIELDED = /** @type {Record<string, string>} */ ({
  said: gettext("There was room for fewer of your own earlier messages than usual."),
  recall: gettext("There was no room for all that I could have recalled."),
  tail: gettext("There was room for fewer of the latest turns than usual."),
  tools: gettext("There was no room to offer every tool."),
  pins: gettext("There was no room for the oldest pins."),
  project: gettext("There was room for only the first part of the project’s instructions."),
  instructions: gettext("There was room for only the first part of your standing instructions."),
});

const number = new Intl.NumberFormat(document.documentElement.lang).format;

/** @param {Turn} turn */
export async function openSaw(turn) {
  /** @type {Context} */
  const context = await engine.call("GET", `turns/${turn.request_id}/context`);
  // The engine may be newer than this app, and have more kinds.
  const all = context.parts.map((part) => (Object.hasOwn(KINDS, part.kind) ? part : { ...part, kind: "other" }));
  const groups = Object.entries(KINDS)
    .map(([kind, name]) => ({ kind, name, parts: all.filter((part) => part.kind === kind) }))
    .filter(({ parts }) => parts.length);
  const usage = { used: number(context.used_tokens), budget: number(context.budget_tokens) };
  const legend = groups.map(({ kind, name, parts }) => {
    const tokens = parts.reduce((sum, part) => sum + part.tokens, 0);
    const count = interpolate(ngettext("%s token", "%s tokens", tokens), [number(tokens)]);
    return /** @type {[Element, string]} */ ([ofKind(make("dt", {}, name), kind), count]);
  });
  new Sheet(gettext("What Pippa saw"), [
    make("p", "aside", interpolate(gettext("%(used)s of %(budget)s tokens"), usage, true)),
    ...(context.turn_count
      ? bar(groups.flatMap(({ parts }) => parts), context.turn_count)
      : [make("p", {}, gettext("This was the first question, so nothing came before it."))]),
    facts(legend),
    ...Object.entries(YIELDED).map(([what, text]) => context.yielded.includes(what) && make("p", "aside", text)),
    ...toolsAndSteps(context, turn),
    ...groups.reverse().flatMap(({ kind, name, parts }) => (kind === "verbatim" ? [] : [make("h3", {}, name), list(parts)])),
    Boolean(context.documents?.length) && make("h3", {}, gettext("Long documents")),
    ...(context.documents ?? []).map((file) => folded(interpolate(gettext("In place of %s"), [file.name]), file)),
  ]);
}

/** @type {(context: Context, turn: Turn) => (Element | false)[]} */
function toolsAndSteps({ tools }, turn) {
  const { names = [], tokens = 0, step_tokens = 0 } = tools ?? {};
  const counts = { number: names.length, tokens: number(tokens) };
  const offered = interpolate(gettext("Offered: %(number)s, described in %(tokens)s tokens"), counts, true);
  const taken = interpolate(gettext("The calls and their results took %(tokens)s tokens."), { tokens: number(step_tokens) }, true);
  const steps = turn.steps ?? [];
  return [
    ...(names.length ? [make("h3", {}, gettext("Tools")), folded(offered, { text: names.join(", ") })] : []),
    ...(steps.length ? [make("h3", {}, gettext("Steps")), step_tokens > 0 && make("p", "aside", taken), stepList(steps, turn)] : []),
  ];
}

/** @type {(parts: Part[], turnCount: number) => Element[]} */
function bar(parts, turnCount) {
  const own = parts.filter((part) => !part.elsewhere && isOfTurns(part));
  const stretches = own.map(({ kind, first_seq, last_seq }) => {
    const stretch = ofKind(make("span"), kind);
    // The narrowest stretch is wider than its share, and must not be pushed off the end.
    stretch.style.left = `min(${(100 * (first_seq - 1)) / turnCount}%, 100% - 0.375rem)`;
    stretch.style.width = `${(100 * (last_seq - first_seq + 1)) / turnCount}%`;
    return stretch;
  });
  const ariaLabel = own.map((part) => `${KINDS[part.kind]}: ${range(part)}`).join("; ");
  return [
    make("div", { className: "saw-bar", role: "img", ariaLabel }, ...stretches),
    make("div", "saw-ends", make("small", {}, turnName(1)), make("small", {}, turnName(turnCount))),
  ];
}

/** @param {Part[]} parts All of one kind. */
function list(parts) {
  if (parts[0].kind !== "recalled" && parts[0].kind !== "pinned") {
    return make("div", {}, ...parts.map((part) => folded(isOfTurns(part) ? range(part) : filesOf(part) || gettext("Show"), part)));
  }
  const quoted = parts.map((part) => {
    if (part.project_id) return make("li", {}, folded(filesOf(part) || part.title, part));
    const title = part.elsewhere ? `${titleOf(part)} · ${range(part)}` : range(part);
    const letters = [...textOf(part)];
    const opening = letters.slice(0, EXCERPT_CHARACTERS).join("") + (letters.length > EXCERPT_CHARACTERS ? "…" : "");
    return excerpt({ ...part, title, seq: part.first_seq }, make("p", {}, opening));
  });
  return make("ul", "rows", ...quoted);
}

/** @param {Part} part */
const filesOf = ({ files = [] }) =>
  files.map((file) => (file.page ? interpolate(gettext("%(name)s, page %(page)s"), { name: file.name, page: file.page }, true) : file.name)).join(" · ");

/** @type {(name: string, part: {text: string | null}) => Element} */
const folded = (name, part) => make("details", {}, make("summary", {}, name), make("p", {}, textOf(part)));

/** @param {{text: string | null}} part */
const textOf = ({ text }) => text ?? gettext("This has been erased or rewritten since.");

/** @param {Part} part */
const isOfTurns = ({ kind, first_seq }) => kind !== "facts" && first_seq > 0;

/** @param {Part} part */
function range({ first_seq, last_seq }) {
  if (first_seq === last_seq) return turnName(first_seq);
  return interpolate(gettext("Turns %(first)s–%(last)s"), { first: number(first_seq), last: number(last_seq) }, true);
}

/** @param {number} seq */
const turnName = (seq) => interpolate(gettext("Turn %s"), [number(seq)]);

/** @type {(element: HTMLElement, kind: string) => HTMLElement} */
function ofKind(element, kind) {
  element.dataset.kind = kind;
  return element;
}
