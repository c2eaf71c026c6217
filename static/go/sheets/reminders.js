// Reminders: the list, and what can be done with one.

/** @import { BriefReminder, Reminder, Turn } from "../types.js" */
import { localMoment } from "../../shared/dates.js";
import { newId } from "../../shared/ids.js";
import { announce, engine, on } from "../session.js";
import { make, redraw, setText } from "../views/dom.js";
import { button, explain, iconButton, toast } from "../views/toast.js";
import { editReminder, setReminder } from "./reminder-form.js";
import { Sheet, ask, menu } from "./sheet.js";

/** They are read from the engine and never stored, so an ended one leaves no copy here. */
export function openReminders() {
  const problem = make("p", { className: "aside", role: "alert" });
  const [list, nothing] = [make("ul", "rows"), make("p", "aside nothing")];
  const sheet = new Sheet(gettext("Reminders"), [make("div", "reminders", problem, list, nothing)], { tall: true });
  sheet.dialog.append(make("div", "sheet-foot", button(gettext("Set a reminder"), () => setReminder(), "pill primary wide")));
  let reads = 0;
  async function refresh() {
    const own = ++reads;
    try {
      const reminders = await readAll();
      if (own !== reads) return;
      redraw(list, reminders, () => reminders.map(row));
      setText(nothing, reminders.length ? "" : gettext("Set one here, or tell me “Remind me at 8 tomorrow to call Mum”."));
      setText(problem, "");
    } catch (error) {
      if (own === reads) setText(problem, explain(error));
    }
  }
  // Changing or firing a reminder, on any surface, changes its conversation.
  for (const news of /** @type {const} */ (["stale", "reminders", "conversation"])) on(news, refresh, sheet.signal);
  refresh();
}

/** @returns {Promise<Reminder[]>} */
const readAll = async () => (await engine.call("GET", "reminders")).results;

/** @param {Reminder} reminder */
function row(reminder) {
  const { text, when, cron, kind, paused, problem, upcoming } = reminder;
  const next = cron && upcoming[0] && interpolate(gettext("Next: %s"), [localMoment(upcoming[0])]);
  const details = [paused && gettext("Paused"), kind === "ask" && gettext("Pippa answers it"), next].filter(Boolean).join(" · ");
  const lines = [when, details, problem].map((line) => line && make("small", {}, line));
  return make(
    "li",
    "fact",
    make("a", { href: `#c=${reminder.conversation_id}` }, make("p", { dir: "auto" }, opening(text)), ...lines),
    iconButton("more", interpolate(gettext("Options for “%s”"), [opening(text)]), () => openReminder(reminder)),
  );
}

/** @param {string} text */
const opening = (text) => text.replace(/^(.{120}).+/su, "$1…");

/** @param {Reminder} reminder */
function openReminder(reminder) {
  const { id, text, paused } = reminder;
  const pause = () => engine.call("PATCH", `reminders/${id}`, { paused: !paused }).then(() => announce("reminders"));
  const verb = pgettext("a reminder", "End");
  const askToEnd = () =>
    ask(gettext("End this reminder?"), { field: make("p", { dir: "auto" }, opening(text)), verb, danger: true, act: () => end(id) });
  menu(opening(text), [
    { icon: "edit", label: gettext("Edit"), act: () => editReminder(reminder) },
    { icon: paused ? "bell" : "stop", label: paused ? gettext("Resume") : gettext("Pause"), act: pause },
    { icon: "trash", label: verb, danger: true, act: askToEnd },
  ]);
}

/** @param {string} id */
async function end(id) {
  await engine.call("DELETE", `reminders/${id}`);
  announce("reminders");
}

/**
 * End a reminder from the line under the turn that set it.
 * @type {(reminder: BriefReminder, turn: Turn) => Promise<void>}
 */
export async function undoReminder({ id }, turn) {
  await end(id);
  redrawTurn(turn);
  toast(gettext("I won’t remind you of that."));
}

/** @param {Turn} turn */
export function openSnooze(turn) {
  const delays = { 10: gettext("In 10 minutes"), 60: gettext("In an hour"), 1440: gettext("In a day") };
  const choices = Object.entries(delays).map(([minutes, label]) => {
    const snooze = { id: newId(), minutes: Number(minutes) };
    const act = () => engine.call("POST", `turns/${turn.request_id}/snooze`, snooze).then(() => redrawTurn(turn));
    return { icon: "bell", label, act };
  });
  menu(gettext("Remind me again"), choices);
}

/** @param {Turn} turn */
function redrawTurn({ conversation_id, request_id, seq, status }) {
  announce("turn", { conversation_id, request_id, seq, status });
}

/** @type {(going: BriefReminder[], heading: string) => Element | false} */
export function remindersGoing(going, heading) {
  const items = going.map(({ text, when }) => make("li", {}, `${opening(text)} · ${when}`));
  return going.length > 0 && make("div", "form", make("p", {}, heading), make("ul", {}, ...items));
}

/**
 * Say which reminders end when a conversation's own versions are deleted, and which with the others.
 * @type {(ownIds: string[], otherIds: string[]) => Promise<[Element | false, Element | false]>}
 */
export async function remindersThatGo(ownIds, otherIds) {
  const reminders = await readAll();
  const listed = (/** @type {string[]} */ ids, /** @type {string} */ heading) =>
    remindersGoing(reminders.filter(({ conversation_id }) => ids.includes(conversation_id)), heading);
  return [listed(ownIds, gettext("These reminders end with it:")), listed(otherIds, gettext("Deleting them ends these reminders too:"))];
}
