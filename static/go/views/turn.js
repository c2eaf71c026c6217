// Draws one turn.

/** @import { Conversation } from "../conversation.js" */
/** @import { Attachment, BriefReminder, Entry, Item, Noted, Turn } from "../types.js" */
import { copyText } from "../../shared/copy.js";
import { localMoment } from "../../shared/dates.js";
import { MarkdownView } from "../../shared/markdown-view.js";
import { WaitingLine } from "../../shared/waiting.js";
import { isUnfinished } from "../offline-cache.js";
import { remediesFor } from "../outbox/item.js";
import { engine } from "../session.js";
import { icon, make, redraw, setText } from "./dom.js";
import { FileView } from "./files.js";
import { button, iconButton, toast } from "./toast.js";
import { refusal, sentenceFor } from "./status-messages.js";

// A question this long may scroll within its bubble, and a keyboard has to be able to reach that.
const LONG_QUESTION = /[^]{300}|(\n.*){10}/;

/** A question and its reply, drawn from the outbox's item and then from the engine's turn. */
export class TurnView {
  #mark = make("div");
  #occasion = make("p", "occasion");
  #files = make("ul", "files");
  #fileNotes = make("div", "file-notes");
  #question = make("p", "question");
  #pager = make("div", "pager");
  #reasoning = make("div", "reasoning");
  #prose = make("div", "prose");
  #ending = make("div", "ending");
  element = make("article", "turn", this.#mark, this.#occasion, this.#files, this.#fileNotes, this.#question, this.#pager, this.#reasoning, this.#prose, this.#ending);

  #conversation;
  #markdown = new MarkdownView(this.#prose);
  /** @type {Map<string, FileView>} */
  #fileViews = new Map();
  /** @type {WaitingLine | null} */
  #waiting = null;
  /** @type {Entry} */
  #entry = { key: "" };
  #activity = "";
  #streaming = false;
  /** @type {Promise<import("../sheets/steps.js").StepsView> | undefined} */
  #steps;
  /** @type {Promise<import("../sheets/voice-notes.js").VoiceNotes> | undefined} */
  #voiceNotes;

  /** @param {Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
  }

  /** @param {Entry} entry */
  update(entry) {
    const { turn, item } = entry;
    const { text, attachments } = /** @type {Turn | Item} */ (turn ?? item);
    if (turn && turn !== this.#entry.turn) this.#drawAnswer(turn);
    this.#entry = entry;
    if (turn && (this.#steps || turn.steps?.length)) this.#loadSteps().then((view) => view.update(turn));
    const marked = Boolean(turn && turn.seq > 1 && turn.seq === this.#conversation.verbatimFrom);
    redraw(this.#mark, marked, () => [marked && make("small", "mark", gettext("Pippa reads word for word from here"))]);
    const byPippa = turn?.initiator === "pippa" && turn.status !== "erased";
    redraw(this.#occasion, byPippa, () => (byPippa ? [icon("bell"), gettext("Reminder")] : []));
    setText(this.#question, text);
    if (LONG_QUESTION.test(text)) this.#question.tabIndex = 0;
    redraw(this.#pager, turn?.versions, () => (turn?.versions?.length ? pager(turn, turn.versions) : []));
    this.#drawFiles(attachments);
    if (attachments.some((file) => file.voice_note)) {
      this.#voiceNotes ??= import("../sheets/voice-notes.js").then(({ VoiceNotes }) => new VoiceNotes(this.#conversation, entry, this.element));
    }
    this.#voiceNotes?.then((view) => view.update(entry));
    this.#drawWaiting();
    const canRetry = Number(turn?.seq) >= this.#conversation.retryFrom;
    const shown = [item?.problem, turn?.status, turn?.attempt, turn?.notices, turn?.pinned, turn?.facts, turn?.reminders, attachments, canRetry];
    redraw(this.#ending, shown, () => (turn ? this.#endingOf(turn, canRetry) : refusedEnding(item)));
  }

  /** Apply an event of this turn's stream. */
  hear(/** @type {string} */ name, /** @type {any} */ data) {
    if (name === "activity") this.#activity = data.beside_steps ?? data.sentence;
    if (name === "step") this.#loadSteps().then((view) => view.hear(data));
    if (name === "restart") this.#steps?.then((view) => view.hear());
    if (name === "restart") this.#markdown.show("");
    if (name === "delta") this.#markdown.apply(data);
    this.#streaming ||= name === "delta";
    this.#drawWaiting();
  }

  remove() {
    this.#drawFiles([]);
    this.#voiceNotes?.then((view) => view.close());
    this.#waiting?.remove();
    this.#steps?.then((view) => view.remove());
    this.element.remove();
  }

  #loadSteps() {
    const { turn } = this.#entry;
    return (this.#steps ??= import("../sheets/steps.js").then(({ StepsView }) => new StepsView(this.#conversation, this.#prose, turn)));
  }

  /** @param {Turn} turn */
  #drawAnswer(turn) {
    if (!isUnfinished(turn)) [this.#streaming, this.#activity] = [false, ""];
    // The stream is ahead of any copy of the turn.
    if (!this.#streaming) this.#markdown.show(turn.answer_html);
    this.#prose.ariaBusy = String(isUnfinished(turn));
    const reasoning = isUnfinished(turn) ? "" : turn.reasoning;
    redraw(this.#reasoning, reasoning, () => [
      reasoning && make("details", {}, make("summary", {}, gettext("Reasoning")), make("p", "aside", reasoning)),
    ]);
  }

  /** @param {Attachment[]} attachments */
  #drawFiles(attachments) {
    redraw(this.#fileNotes, attachments, () => attachments.flatMap((file) => this.#notesOn(file)));
    for (const file of attachments.filter((each) => !each.voice_note)) {
      const view = this.#fileViews.get(file.id) ?? new FileView(file);
      if (!view.element.parentNode) this.#files.append(view.element);
      this.#fileViews.set(file.id, view);
      view.update(file);
    }
    if (attachments.length) return;
    for (const view of this.#fileViews.values()) view.close();
    this.#files.replaceChildren();
  }

  /** @param {Attachment} file */
  #notesOn({ id, name, problem, notice, unread_rest }) {
    const readRest = async () => {
      await engine.call("POST", `attachments/${id}/read-rest`);
      await this.#conversation.reread(this.#entry.key);
    };
    return [
      ...[problem, notice].map((note) => note && make("p", "aside", icon("warning"), ` ${name}: ${note}`)),
      unread_rest && button(gettext("Read the rest"), readRest),
    ];
  }

  #drawWaiting() {
    const { turn, item } = this.#entry;
    const sentence = sentenceFor(this.#entry, this.#conversation, this.#activity);
    if (!sentence) {
      this.#waiting?.remove();
      this.#waiting = null;
    } else if (this.#waiting) {
      this.#waiting.say(sentence);
    } else {
      const began = item?.written_at ?? (turn && turn.attempt <= 1 && (turn.written_at ?? turn.created_at));
      this.#waiting = new WaitingLine(sentence, began ? Date.parse(began) : Date.now());
      this.element.append(this.#waiting.element);
    }
  }

  #endingOf(/** @type {Turn} */ turn, /** @type {boolean} */ canRetry) {
    if (isUnfinished(turn)) return [];
    if (turn.status === "erased") return [aside(gettext("This turn was erased."))];
    const conversation = this.#conversation;
    const retry = async () =>
      conversation.take(await engine.call("POST", `turns/${turn.request_id}/retry`, { attempt: turn.attempt }));
    const copy = () => copyText(turn.answer).then(() => toast(gettext("Copied")));
    const more = async () => (await import("../sheets/turn.js")).openTurn(conversation, turn);
    const read = async () => (await import("../sheets/voice.js")).readAloud(this.#prose);
    const snooze = async () => (await import("../sheets/reminders.js")).openSnooze(turn);
    const byPippa = turn.initiator === "pippa";
    const answered = turn.status === "answered";
    const caption = [localMoment(turn.written_at ?? turn.created_at), turn.model_name ?? turn.model];
    return [
      ...turn.notices.map(aside),
      turn.error && aside(turn.error.message),
      turn.status === "cancelled" && aside(gettext("I stopped here.")),
      make(
        "div",
        "actions",
        canRetry && !answered && button(gettext("Retry"), retry),
        turn.answer && iconButton("copy", gettext("Copy"), copy),
        turn.answer && iconButton("speaker", gettext("Read aloud"), read),
        byPippa && iconButton("snooze", gettext("Snooze"), snooze),
        canRetry && answered && Boolean(turn.text || !byPippa) && iconButton("retry", gettext("Regenerate"), retry),
        iconButton("more", gettext("More"), more),
        make("small", {}, caption.filter(Boolean).join(" · ")),
        turn.pinned && make("span", { role: "img", ariaLabel: gettext("Pinned") }, icon("pin")),
      ),
      ...(turn.reminders ?? []).map((reminder) => reminderLine(reminder, turn)),
      ...(turn.facts ?? []).map((fact) => notedLine(fact, turn)),
    ];
  }
}

/** @param {string} text */
const aside = (text) => make("p", "aside", text);

/** @type {(turn: Turn, ids: string[]) => (Element | string)[]} */
function pager({ conversation_id, seq }, ids) {
  const place = ids.indexOf(conversation_id);
  const arrow = (/** @type {string} */ name, /** @type {string} */ label, /** @type {string} */ id) => {
    const show = async () => (await import("../sheets/versions.js")).showVersion(id, seq);
    return Object.assign(iconButton(name, label, show), { disabled: !id });
  };
  const [earlier, later] = [gettext("Earlier version"), gettext("Later version")];
  return [arrow("back", earlier, ids[place - 1]), `${place + 1} / ${ids.length}`, arrow("forward", later, ids[place + 1])];
}

/** @type {(fact: Noted, turn: Turn) => Element} */
function notedLine(fact, turn) {
  const undo = async () => (await import("../sheets/fact.js")).undoNote(fact, turn);
  const words = make("small", {}, interpolate(gettext("Noted: %s"), [fact.text]));
  return make("p", "noted", words, button(gettext("Undo"), undo));
}

/** @type {(reminder: BriefReminder, turn: Turn) => Element} */
function reminderLine(reminder, turn) {
  const { text, when, status } = reminder;
  const undo = async () => (await import("../sheets/reminders.js")).undoReminder(reminder, turn);
  const state = { active: "", paused: gettext("Paused"), done: gettext("Done") }[status];
  const what = turn.initiator === "pippa" ? gettext("Snoozed") : text.replace(/^(.{120}).+/su, "$1…");
  const words = make("small", {}, icon("bell"), " ", [what, when, state].filter(Boolean).join(" · "));
  return make("p", "noted", words, status !== "done" && button(gettext("Undo"), undo));
}

/** @param {Item} [item] */
function refusedEnding(item) {
  if (!item?.problem) return [];
  const labels = {
    retry: gettext("Retry"),
    edit: gettext("Edit"),
    send_as_new: gettext("Send as a new conversation"),
    discard: gettext("Discard"),
  };
  const buttons = remediesFor(item.problem).map((name) =>
    button(labels[name], async () => (await import("../sheets/remedies.js")).REMEDIES[name](item)),
  );
  return [make("div", "refusal", make("p", {}, refusal(item.problem, item.starts)), ...buttons)];
}
