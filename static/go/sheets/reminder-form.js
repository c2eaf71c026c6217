// The form that sets or edits a reminder, with no model and no cron.

/** @import { Reminder } from "../types.js" */
import { newId } from "../../shared/ids.js";
import { announce, engine } from "../session.js";
import { make } from "../views/dom.js";
import { toast } from "../views/toast.js";
import { ask } from "./sheet.js";

const HOUR_MS = 3_600_000;
const LONGEST = 10_000;

/** @param {string} [conversation_id] Without one, it goes to the conversation that is kept for reminders. */
export function setReminder(conversation_id) {
  const id = newId();
  let tried = false;
  openForm(gettext("Set a reminder"), null, async (values) => {
    const again = tried;
    tried = true;
    const stored = await engine.call("POST", "reminders", { id, conversation_id, ...values });
    // An earlier try may have arrived without its reply, and the form been changed since.
    return again && stored.status !== "done" ? engine.call("PATCH", `reminders/${id}`, values) : stored;
  });
}

/** @param {Reminder} reminder */
export function editReminder(reminder) {
  openForm(gettext("Edit this reminder"), reminder, (values) => engine.call("PATCH", `reminders/${reminder.id}`, values));
}

/** @type {(title: string, reminder: Reminder | null, save: (values: object) => Promise<Reminder>) => void} */
function openForm(title, reminder, save) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const text = make("textarea", { value: reminder?.text ?? "", rows: 2, required: true, maxLength: LONGEST, dir: "auto" });
  const kind = select({ say: gettext("Say it to me"), ask: gettext("Answer it for me") }, reminder?.kind);
  const times = new TimeFields(reminder);
  const own = reminder?.cron ? reminder.time_zone : here;
  const zone = select({ [own]: own, [here]: here });
  const fields = [labelled(gettext("When it is due"), kind), ...times.elements, own !== here && labelled(gettext("Time zone"), zone)];
  ask(title, {
    field: make("div", "form", labelled(gettext("What"), text), make("div", "reminder-fields", ...fields)),
    verb: gettext("Save"),
    async act() {
      // The engine words its time in the account's zone, which otherwise only a message from here would set.
      await engine.call("PATCH", "account", { time_zone: here });
      const { when } = await save({ text: text.value, kind: kind.value, time_zone: zone.value, ...times.values });
      announce("reminders");
      // Once this sheet has closed, or the toast would go with it.
      setTimeout(() => toast(interpolate(gettext("Saved: %s"), [when])));
    },
  });
}

/** The choice of repeat, and the fields that each repeat needs. */
class TimeFields {
  #every;
  #date = make("input", { type: "date", required: true });
  #time = make("input", { type: "time", required: true });
  #day = select(Object.fromEntries(Array.from({ length: 31 }, (_, index) => [index + 1, String(index + 1)])));
  #weekdays = [1, 2, 3, 4, 5, 6, 7].map((day) => make("input", { type: "checkbox", value: String(day) }));

  /** @param {Reminder | null} reminder */
  constructor(reminder) {
    const repeat = reminder?.repeat;
    const kept = reminder?.cron && !repeat ? { unchanged: reminder.when } : null;
    const repeats = {
      once: gettext("Once"),
      day: gettext("Every day"),
      weekday: gettext("Every weekday"),
      week: gettext("Every week"),
      month: gettext("Every month"),
    };
    this.#every = select({ ...repeats, ...kept }, kept ? "unchanged" : repeat?.every);
    const start = new Date(reminder?.at ?? new Date().setMinutes(0) + HOUR_MS);
    const [date, time] = new Date(start.getTime() - start.getTimezoneOffset() * 60_000).toISOString().split("T");
    this.#date.value = date;
    this.#time.value = repeat?.time ?? time.slice(0, 5);
    this.#day.value = String(repeat?.day ?? start.getDate());
    const chosen = repeat?.weekdays.length ? repeat.weekdays : [start.getDay() || 7];
    for (const box of this.#weekdays) box.checked = chosen.includes(Number(box.value));

    const days = this.#weekdays.map((box) => make("label", "choice", box, weekdayName(Number(box.value))));
    /** @type {[HTMLElement, string[]][]} */
    const shownFor = [
      [labelled(gettext("Date"), this.#date), ["once"]],
      [labelled(gettext("Day of the month"), this.#day), ["month"]],
      [make("fieldset", {}, make("legend", {}, gettext("Days")), ...days), ["week"]],
      [labelled(gettext("Time"), this.#time), Object.keys(repeats)],
    ];
    const draw = () => {
      for (const [element, values] of shownFor) element.hidden = !values.includes(this.#every.value);
      for (const input of [this.#date, this.#time]) input.required = !input.parentElement?.hidden;
      const noDay = this.#every.value === "week" && !this.#weekdays.some((box) => box.checked);
      this.#weekdays[0].setCustomValidity(noDay ? gettext("Choose at least one day.") : "");
    };
    for (const field of [this.#every, ...this.#weekdays]) field.onchange = draw;
    draw();
    this.elements = [labelled(gettext("Repeat"), this.#every), ...shownFor.map(([element]) => element)];
  }

  /** The API's `at` or `cron`. */
  get values() {
    if (this.#every.value === "once") return { at: `${this.#date.value}T${this.#time.value}` };
    const [hour, minute] = this.#time.value.split(":").map(Number);
    const weekdays = this.#weekdays.filter((box) => box.checked).map((box) => box.value);
    const days = { day: "* * *", weekday: "* * 1-5", week: `* * ${weekdays}`, month: `${this.#day.value} * *` }[this.#every.value];
    return days ? { cron: `${minute} ${hour} ${days}` } : {};
  }
}

/** @type {(options: Record<string, string>, chosen?: string) => HTMLSelectElement} */
function select(options, chosen) {
  return make("select", {}, ...Object.entries(options).map(([value, label]) => make("option", { value, selected: value === chosen }, label)));
}

/** @type {(label: string, field: HTMLElement) => HTMLElement} */
const labelled = (label, field) => make("label", {}, label, Object.assign(field, { ariaLabel: label }));

/** 1 January 2024 was a Monday. */
const weekdayName = (/** @type {number} */ day) =>
  new Date(2024, 0, day).toLocaleDateString(document.documentElement.lang, { weekday: "short" });
