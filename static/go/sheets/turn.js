// The sheet of actions on one turn.

/** @import { Conversation } from "../conversation.js" */
/** @import { Attachment, Attempt, NewFile, Turn } from "../types.js" */
import { copyText } from "../../shared/copy.js";
import { newId } from "../../shared/ids.js";
import { MarkdownView } from "../../shared/markdown-view.js";
import { send } from "../drain-scheduler.js";
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { modelName } from "../views/headings.js";
import { button, toast } from "../views/toast.js";
import { askToErase } from "./erase.js";
import { openSaw } from "./saw.js";
import { Sheet, ask, menu } from "./sheet.js";
import { sourceList, stepList } from "./steps.js";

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
    !byPippa && { icon: "fork", label: gettext("Ask it differently"), act: () => fork(turn) },
    turn.attempt > 1 && { icon: "retry", label: gettext("Earlier attempts"), act: () => openAttempts(turn) },
    { icon: "trash", label: gettext("Erase"), danger: true, act: () => askToErase([turn], { field: ending }) },
  ]);
}

/** What was typed, then what was said. */
function wordsOf(/** @type {Turn} */ { text, attachments }) {
  return [text, ...attachments.map((file) => file.voice_note && file.transcript)].filter(Boolean).join("\n\n");
}

/** @param {Turn} turn */
function fork(turn) {
  const { conversation_id, seq, search_web } = turn;
  // The corrected words take a voice note's place, or the misheard ones would count again.
  const attachments = turn.attachments.filter((file) => !file.voice_note || typeof file.transcript !== "string");
  const field = make("textarea", { value: wordsOf(turn), rows: 5, required: !attachments.length, ariaLabel: gettext("Question") });
  // Generated once, so that trying again makes neither a second fork nor a second question.
  const [id, request_id] = [newId(), newId()];
  ask(gettext("Ask it differently"), {
    field,
    note: gettext(
      "This starts a fork: a new conversation with everything that came before the question. The original stays as it is.",
    ),
    verb: gettext("Ask in a fork"),
    async act() {
      const files = await Promise.all(attachments.map(fetchFile));
      const heading = await engine.call("POST", "conversations", { id, fork_of: { conversation_id, before_seq: seq } });
      announce("conversation", heading);
      await send({ request_id, conversation_id: id, text: field.value, files, search_web }, true);
      location.hash = `c=${id}`;
    },
  });
}

/** @type {(file: Attachment) => Promise<NewFile>} */
async function fetchFile({ id, name, content_type, voice_note }) {
  return { name, content_type, voice_note, bytes: await engine.download(`attachments/${id}`) };
}

/** @param {Turn} turn */
async function openAttempts(turn) {
  /** @type {{results: Attempt[]}} */
  const { results } = await engine.call("GET", `turns/${turn.request_id}/attempts`);
  const sections = results.map(({ answer, answer_html, model, error, steps = [], sources = [] }, index) => {
    const prose = make("div", "prose");
    new MarkdownView(prose).show(answer_html);
    const name = interpolate(gettext("Attempt %s"), [index + 1]);
    const copy = () => copyText(answer).then(() => toast(gettext("Copied")));
    return make(
      "section",
      "attempt",
      make("h3", {}, [name, modelName(model)].filter(Boolean).join(" · ")),
      stepList(steps, turn),
      prose,
      sourceList(sources),
      error && make("p", "aside", error.message),
      answer && make("p", {}, button(gettext("Copy"), copy)),
    );
  });
  new Sheet(gettext("Earlier attempts"), sections);
}
