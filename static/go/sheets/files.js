// The sheet that lists every attachment, with the room that they take.

/** @import { Attachment } from "../types.js" */
import { localDay } from "../../shared/dates.js";
import { engine } from "../session.js";
import { fill, icon, make, setText } from "../views/dom.js";
import { titleOf } from "../views/headings.js";
import { button, onTap } from "../views/toast.js";
import { openAttachment, sizeOf } from "./attachment.js";
import { linkTo } from "./excerpt.js";
import { Sheet } from "./sheet.js";

/** @typedef {{attachment: Attachment, conversation_id: string | null, seq: number, title: string, created_at: string}} Listed */

export async function openFiles() {
  const [total, list] = [make("p", "aside"), make("ul", "rows")];
  const orders = { newest: gettext("Newest"), largest: gettext("Largest") };
  const tabs = Object.entries(orders).map(([value, label]) => Object.assign(button(label, () => read(value)), { value }));
  const filters = make("div", "filters", ...tabs);
  let following = { order: "", cursor: "" };
  const more = button(gettext("Show more"), () => read(following.order, following.cursor));

  async function read(/** @type {string} */ order, cursor = "") {
    /** @type {{results: Listed[], next: string | null, count: number, size: number}} */
    const { results, next, count, size } = await engine.call("GET", `attachments?${new URLSearchParams({ order, cursor })}`);
    fill(list, ...(cursor ? list.children : []), ...results.map(row));
    following = { order, cursor: next ?? "" };
    more.hidden = !next;
    filters.hidden = !count;
    for (const tab of tabs) tab.ariaPressed = String(tab.value === order);
    const room = interpolate(ngettext("%s file takes %s.", "%s files take %s.", count), [count, sizeOf(size)]);
    setText(total, count ? room : gettext("The files that you attach to messages or add to projects will be here."));
  }

  await read("newest");
  new Sheet(gettext("Files"), [total, filters, list, make("div", "buttons", more)], { tall: true });
}

/** @param {Listed} file */
function row({ attachment, conversation_id, seq, title, created_at }) {
  const details = [sizeOf(attachment.size), localDay(created_at), titleOf({ title })].join(" · ");
  const open = onTap(make("button", {}, make("p", {}, attachment.name), make("small", {}, details)), () => openAttachment(attachment));
  const ariaLabel = interpolate(gettext("Show the message with %s"), [attachment.name]);
  const link = conversation_id && make("a", { className: "round", href: linkTo({ conversation_id, seq }), ariaLabel }, icon("forward"));
  return make("li", "fact", open, link);
}
