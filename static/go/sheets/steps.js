// A turn's steps, requests for consent and sources. They are no sheet, but load like one: when first needed.

/** @import { Conversation } from "../conversation.js" */
/** @import { Source, Step, Turn } from "../types.js" */
import { decide } from "../../shared/consent.js";
import { isUnfinished } from "../offline-cache.js";
import { Failure } from "../outbox/engine.js";
import { engine, on, state } from "../session.js";
import { fill, icon, make, redraw } from "../views/dom.js";
import { showPicture } from "../views/pictures.js";
import { button, toast } from "../views/toast.js";
import { load } from "./sheet.js";

const SOURCES_IN_VIEW = 8;

await load(make("link", { rel: "stylesheet", href: new URL("../../shared/steps.css", import.meta.url).href }));

/** Draws the steps above a turn's answer, and the requests and sources below it. */
export class StepsView {
  #list = make("div", "turn-steps");
  #requests = make("fieldset", "consents");
  #sources = make("div");
  #conversation;
  #turn;
  /** @type {Map<string, Step>} What the stream has said, which can be ahead of any copy of the turn. */
  #heard = new Map();
  #rereading = Promise.resolve();
  #rereadQueued = false;
  #removed = new AbortController();

  constructor(/** @type {Conversation} */ conversation, /** @type {Element} */ answer, /** @type {Turn | undefined} */ turn) {
    this.#conversation = conversation;
    this.#turn = turn;
    answer.before(this.#list);
    answer.after(this.#requests, this.#sources);
    // The conversation leaves an unfinished turn to its stream, which says nothing when quoted words are erased.
    on("turn", ({ request_id }) => request_id === this.#turn?.request_id && this.#reread(), this.#removed.signal);
  }

  /** @param {Turn} turn */
  update(turn) {
    if (!isUnfinished(turn) || turn.attempt !== this.#turn?.attempt) this.#heard.clear();
    this.#turn = turn;
    this.#draw(turn);
  }

  /** @param {Step} [step] Without one, a new attempt has begun. */
  hear(step) {
    if (!this.#turn || !isUnfinished(this.#turn)) return;
    if (step) this.#heard.set(step.id, step);
    else this.#heard.clear();
    this.#draw(this.#turn);
    // So that the stored copy has it too.
    this.#reread();
  }

  remove() {
    this.#removed.abort();
  }

  #reread() {
    const turn = this.#turn;
    if (this.#rereadQueued || !turn || !isUnfinished(turn)) return;
    this.#rereadQueued = true;
    this.#rereading = this.#rereading.then(() => {
      this.#rereadQueued = false;
      return this.#conversation.reread(turn.request_id);
    });
  }

  /** @param {Turn} turn */
  #draw(turn) {
    const latest = new Map((turn.steps ?? []).map((step) => [step.id, step]));
    for (const step of this.#heard.values()) {
      const known = latest.get(step.id);
      if (!known || !isWhole(known) || progress(step) > progress(known)) latest.set(step.id, step);
    }
    const steps = [...latest.values()];
    match(this.#list, steps.filter((step) => !asks(step)), newRow, (row, step) => drawRow(row, step, turn));
    match(this.#requests, steps.filter(asks), newRequest, (request, step) => this.#drawRequest(request, step, turn));
    const sources = isUnfinished(turn) ? [] : (turn.sources ?? []);
    redraw(this.#sources, sources, () => [sourceList(sources)]);
  }

  /** @type {(request: HTMLElement, step: Step, turn: Turn) => void} */
  #drawRequest(request, step, turn) {
    const answer = (/** @type {boolean} */ approved) => async () => {
      const decided = await decide(request, approved, {
        send: () => engine.call("POST", pathOf(step, turn), { approved }),
        refusal: (error) => (error instanceof Failure && error.code ? error.message : ""),
        tell: toast,
      });
      if (decided) this.#conversation.take(decided);
    };
    request.ariaLabel = step.line;
    redraw(request, isWhole(step), () => [
      make("p", "consent-line", step.line),
      make("p", {}, step.explanation),
      ...call(step),
      // Nobody is asked to allow what they cannot see.
      isWhole(step) &&
        make("div", "consent-buttons", button(gettext("Allow"), answer(true), "pill primary"), button(gettext("Decline"), answer(false))),
    ]);
  }
}

/**
 * Steps that no longer change, for a sheet.
 * @type {(steps: Step[], turn: Turn) => Element}
 */
export function stepList(steps, turn) {
  const list = make("div", "turn-steps");
  match(list, steps, newRow, (row, step) => drawRow(row, step, turn));
  return list;
}

/** @param {Source[]} sources */
export function sourceList(sources) {
  const link = (/** @type {Source} */ { title, url }) => {
    const site = Object.assign(make("a"), { href: url }).hostname.replace(/^www\./, "");
    const words = [title && make("bdi", {}, title), " ", make("small", {}, site || url)];
    return make("li", {}, make("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, ...words));
  };
  const [first, rest] = [sources.slice(0, SOURCES_IN_VIEW), sources.slice(SOURCES_IN_VIEW)];
  if (!first.length) return null;
  return make(
    "div",
    { className: "web-sources", role: "group", ariaLabel: gettext("Sources") },
    make("p", { className: "step-label", ariaHidden: "true" }, gettext("Sources")),
    make("ul", {}, ...first.map(link)),
    rest.length > 0 && make("details", {}, make("summary", {}, gettext("More sources")), make("ul", {}, ...rest.map(link))),
  );
}

const asks = (/** @type {Step} */ step) => step.status === "awaiting_approval";
const progress = (/** @type {Step} */ step) => (asks(step) ? 0 : step.status === "running" ? 1 : 2);
const isWhole = (/** @type {Step} */ step) => step.arguments_text !== undefined;
const pathOf = (/** @type {Step} */ step, /** @type {Turn} */ turn) => `turns/${turn.request_id}/steps/${step.id}`;
const newRow = () => make("details", "step", make("summary"), make("div", "step-body"));
const newRequest = () => make("div", { className: "consent", role: "group" });

/**
 * Give `list` one element for each step, the same one for as long as the step is there.
 * @type {(list: Element, steps: Step[], create: () => HTMLElement, draw: (element: HTMLElement, step: Step) => void) => void}
 */
function match(list, steps, create, draw) {
  const held = /** @type {HTMLElement[]} */ ([...list.children]);
  for (const element of held) if (!steps.some(({ id }) => id === element.dataset.step)) element.remove();
  steps.forEach((step, index) => {
    const element = held.find(({ dataset }) => dataset.step === step.id) ?? create();
    element.dataset.step = step.id;
    draw(element, step);
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  });
}

/** @type {(row: HTMLElement, step: Step, turn: Turn) => void} */
function drawRow(row, step, turn) {
  const [summary, body] = row.children;
  row.dataset.outcome = step.status;
  redraw(summary, step.line, () => [step.status === "unknown" && icon("warning"), make("span", {}, step.line), icon("forward")]);
  // Drawn only while it is open, so that no picture is fetched for a closed one.
  const drawBody = () => {
    const open = row.hasAttribute("open");
    const reach = step.pictures?.length && state.reach;
    redraw(body, open && [step, reach], () => (open ? bodyOf(step, turn) : []));
  };
  row.ontoggle = drawBody;
  drawBody();
}

/** @type {(step: Step, turn: Turn) => import("../views/dom.js").Child[]} */
function bodyOf(step, turn) {
  const hasResult = Boolean(step.result) && ["done", "failed"].includes(step.status);
  const result = make("pre", { className: "step-result", tabIndex: 0, dir: "auto" }, step.result);
  const showWhole = button(gettext("Show the whole result"), async () => {
    fill(result, (await engine.call("GET", pathOf(step, turn))).result);
    result.focus();
    showWhole.remove();
  });
  return [
    step.explanation && make("p", {}, step.explanation),
    ...call(step),
    ...(hasResult ? [make("p", "step-label", gettext("Result")), result] : []),
    hasResult && step.result_is_shortened && make("p", {}, showWhole),
    ...(step.pictures ?? []).map(picture),
  ];
}

/** @param {Step} step */
function call(step) {
  const text = step.arguments_text !== "{}" && step.arguments_text;
  return [
    make("p", "step-label", make("code", {}, step.tool)),
    text && make("pre", { className: "step-arguments", dir: "ltr", ...(asks(step) ? {} : { tabIndex: 0 }) }, text),
    !isWhole(step) && make("p", {}, gettext("I'll show the rest once we're connected.")),
  ];
}

/** @param {string} path */
function picture(path) {
  const frame = make("div", { role: "img", ariaLabel: gettext("A picture from the tool") });
  engine.download(path.replace("/api/", "")).then(
    (bytes) => showPicture(frame, bytes),
    () => frame.replaceWith(make("p", {}, gettext("I'll show the picture once we're connected."))),
  );
  return frame;
}
