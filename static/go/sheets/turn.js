// The sheet of actions on one turn.

/** @import { Conversation } from "../conversation.js" */
/** @import { Attempt, Turn } from "../types.js" */
import { copyText } from "../../shared/copy.js";
import { MarkdownView } from "../../shared/markdown-view.js";
import { engine } from "../session.js";
import { make } from "../views/dom.js";
import { button, toast } from "../views/toast.js";
import { askToErase } from "./erase.js";
import { openSaw } from "./saw.js";
import { Sheet, menu } from "./sheet.js";
import { sourceList, stepList } from "./steps.js";
import { edit } from "./versions.js";

/** @type {(conversation: Conversation, turn: Turn) => void} */
export function openTurn(conversation, turn) {
  const pin = async () =>
    conversation.take(await engine.call("PATCH", `turns/${turn.request_id}`, { pinned: !turn.pinned }));
  const byPippa = turn.initiator === "pippa";
  const isStatement = byPippa && !turn.text;
  const ending = turn.reminders?.length ? make("p", {}, gettext("The reminder that was set here ends too.")) : undefined;
  // An imported conversation can begin with an answer to no question.
  const title = wordsOf(turn).trim().slice(0, 80) || turn.attachments[0]?.name;
  menu(isStatement ? gettext("Reminder") : title ?? interpolate(gettext("Turn %s"), [turn.seq]), [
    !isStatement && { icon: "eye", label: gettext("What Pippa saw"), act: () => openSaw(turn) },
    { icon: "pin", label: turn.pinned ? gettext("Unpin") : gettext("Pin"), act: pin },
    Boolean(wordsOf(turn)) && { icon: "copy", label: gettext("Copy question"), act: () => copyText(wordsOf(turn)) },
    !byPippa && { icon: "edit", label: gettext("Ask it differently"), act: () => edit(turn, wordsOf(turn)) },
    turn.attempt > 1 && { icon: "retry", label: gettext("Earlier attempts"), act: () => openAttempts(turn) },
    { icon: "trash", label: gettext("Erase"), danger: true, act: () => askToErase([turn], { field: ending }) },
  ]);
}

/** What was typed, then what was said. */
function wordsOf(/** @type {Turn} */ { text, attachments }) {
  return [text, ...attachments.map((file) => file.voice_note && file.transcript)].filter(Boolean).join("\n\n");
}

/** @param {Turn} turn */
async function openAttempts(turn) {
  /** @type {{results: Attempt[]}} */
  const { results } = await engine.call("GET", `turns/${turn.request_id}/attempts`);
  const sections = results.map(({ answer, answer_html, model_name, error, steps = [], sources = [] }, index) => {
    const prose = make("div", "prose");
    new MarkdownView(prose).show(answer_html);
    const name = interpolate(gettext("Attempt %s"), [index + 1]);
    const copy = () => copyText(answer).then(() => toast(gettext("Copied")));
    return make(
      "section",
      "attempt",
      make("h3", {}, [name, model_name].filter(Boolean).join(" · ")),
      stepList(steps, turn),
      prose,
      sourceList(sources),
      error && make("p", "aside", error.message),
      answer && make("p", {}, button(gettext("Copy"), copy)),
    );
  });
  new Sheet(gettext("Earlier attempts"), sections);
}
