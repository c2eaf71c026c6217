// The sheet that shows and saves an attachment.

/** @import { Attachment } from "../types.js" */
import { engine, store } from "../session.js";
import { make } from "../views/dom.js";
import { inOutbox, pictureBytes, showPicture } from "../views/pictures.js";
import { attempt, button } from "../views/toast.js";
import { Sheet, save } from "./sheet.js";

/** @param {Attachment} file */
export function openAttachment(file) {
  const picture = make("div", "picture");
  const play = button(gettext("Listen"), async () => {
    play.replaceWith((await import("./player.js")).playerFor(file, await bytesOf(file)));
  });
  const download = async () => {
    const bytes = await bytesOf(file);
    // Under its own type, a page or a drawing could run as this origin if the browser chose to open it.
    save(file.name, new Blob([bytes], { type: "application/octet-stream" }));
  };
  new Sheet(file.name, [
    picture,
    make("p", "aside", sizeOf(file.size)),
    file.problem && make("p", "aside", file.problem),
    file.notice && make("p", "aside", file.notice),
    make("div", "buttons", file.is_recording && play, button(gettext("Download"), download)),
  ]);
  // Not awaited: the button that opened the sheet would ignore taps until the picture came.
  attempt(async () => {
    const bytes = await pictureBytes(file);
    if (bytes) await showPicture(picture, bytes);
  });
}

/** From the outbox, or else from the engine. */
export async function bytesOf(/** @type {Attachment} */ file) {
  const held = inOutbox(file);
  return (held && (await store.bytes(held))) ?? engine.download(`attachments/${file.id}`);
}

/** @param {number} bytes */
export function sizeOf(bytes) {
  const [unit, divisor] = bytes < 1e6 ? ["kilobyte", 1e3] : bytes < 1e9 ? ["megabyte", 1e6] : ["gigabyte", 1e9];
  const format = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit, maximumFractionDigits: 1 });
  return format.format(Math.max(bytes / divisor, 0.1));
}
