// Draws conversation titles.

/** @import { Heading } from "../types.js" */
import { localDay } from "../../shared/dates.js";
import { icon, make, redraw } from "./dom.js";

/** @param {{title: string}} heading */
export const titleOf = (heading) => heading.title || gettext("New conversation");

/** @type {(list: Element, headings: Heading[], openId?: string) => void} */
export function drawHeadings(list, headings, openId) {
  redraw(list, headings, () =>
    headings.map((heading) => {
      const link = make(
        "a",
        { href: `#c=${heading.id}`, ariaCurrent: heading.id === openId ? "page" : null },
        heading.starred && icon("star"),
        make("span", {}, titleOf(heading)),
        heading.unseen && make("i", { className: "unseen", role: "img", ariaLabel: gettext("Something new") }),
        heading.is_fork && make("small", {}, icon("fork"), " ", gettext("Fork")),
        heading.temporary && make("small", {}, gettext("Temporary")),
        make("time", {}, localDay(heading.updated_at)),
      );
      return make("li", {}, link);
    }),
  );
}
