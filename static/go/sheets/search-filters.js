// The fields that narrow a search by date, project and who spoke.

import { engine } from "../session.js";
import { make } from "../views/dom.js";

/**
 * @param {() => void} onChange
 * @returns {{element: HTMLElement, values: () => Record<string, string>}} `values` are the API's parameters.
 */
export function searchFilters(onChange) {
  const day = () => make("input", { type: "date", max: "9999-12-31" });
  const speakers = [new Option(gettext("Anyone"), ""), new Option(gettext("You"), "person"), new Option(gettext("Pippa"), "pippa")];
  const fields = { since: day(), until: day(), speaker: make("select", {}, ...speakers), project: make("select", {}, new Option(gettext("Any project"), "")) };
  const project = make("label", { hidden: true }, gettext("Project"), fields.project);
  const grid = make(
    "div",
    "reminder-fields",
    make("label", {}, pgettext("a span of days", "From"), fields.since),
    make("label", {}, pgettext("a span of days", "To"), fields.until),
    make("label", {}, gettext("Said by"), fields.speaker),
    project,
  );
  const summary = make("summary", {}, gettext("Filters"));
  const element = make("details", { className: "search-filters", onchange: onChange }, summary, make("div", "form", grid));
  async function offerProjects() {
    /** @type {{results: {id: string, name: string}[]}} */
    const { results } = await engine.call("GET", "projects?brief=true");
    fields.project.append(...results.map(({ id, name }) => new Option(name, id)));
    project.hidden = !results.length;
  }
  // Without the engine there is no search either, and its results say so.
  element.addEventListener("toggle", () => offerProjects().catch(() => {}), { once: true });
  return { element, values: () => Object.fromEntries(Object.entries(fields).map(([name, { value }]) => [name, value])) };
}
