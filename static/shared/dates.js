// Dates in the reader's time zone and the page's language.

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/**
 * As short as is clear: "14:05" today, "3 Mar, 14:05" this year, "3 Mar 2021, 14:05" before.
 * @param {string | number} moment ISO 8601, or milliseconds since the epoch.
 */
export function localMoment(moment) {
  const date = new Date(moment);
  return format(date, { ...dayParts(date), hour: "numeric", minute: "2-digit" });
}

/**
 * For lists: the time today, and otherwise only the day.
 * @param {string | number} moment
 */
export function localDay(moment) {
  const date = new Date(moment);
  const day = dayParts(date);
  return day ? format(date, day) : localMoment(moment);
}

/** @param {string | number} moment */
export function localDate(moment) {
  return format(new Date(moment), { dateStyle: "full" });
}

/**
 * Rewrite each `<time datetime>` under `root`. One with `data-day` gets the short form for lists.
 * @param {ParentNode} root
 */
export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    if (!time.dateTime) continue;
    time.textContent = "day" in time.dataset ? localDay(time.dateTime) : localMoment(time.dateTime);
    time.title = format(new Date(time.dateTime), { dateStyle: "full", timeStyle: "short" });
  }
}

/**
 * @param {Date} date
 * @returns {Intl.DateTimeFormatOptions | null}
 */
function dayParts(date) {
  const now = new Date();
  if (date.toDateString() === now.toDateString()) return null;
  return { day: "numeric", month: "short", year: date.getFullYear() === now.getFullYear() ? undefined : "numeric" };
}

/**
 * @param {Date} date
 * @param {Intl.DateTimeFormatOptions} options
 */
function format(date, options) {
  const key = JSON.stringify(options);
  const found = formats.get(key) ?? new Intl.DateTimeFormat(locale(), options);
  formats.set(key, found);
  return found.format(date);
}

/** The reader's own variety of the page's language, so that British English keeps its order of day and month. */
function locale() {
  const language = document.documentElement.lang.split("-")[0];
  return navigator.languages.find((tag) => tag.split("-")[0] === language) ?? (language || undefined);
}
