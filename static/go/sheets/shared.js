// Moves what was shared with the app into the open draft.

/** @import { Shared } from "../types.js" */
/** @import { Composer } from "../views/composer.js" */
import { shares } from "../offline-cache.js";
import { LIMITS } from "../outbox/item.js";
import { toast } from "../views/toast.js";
import "./sheet.js";

/** A share is deleted only once the draft has been stored, and the lock keeps two tabs from both taking it. */
export function takeShares(/** @type {Composer} */ composer) {
  return navigator.locks.request("pippa-shares", async () => {
    for (const name of await shares.draftNames()) {
      /** @type {Shared} */
      const { text, files, leftOut } = await shares.draft(name);
      const room = Math.max(0, LIMITS.files - composer.draft.files.length);
      leftOut.push(...files.splice(room).map((file) => file.name));
      if (await composer.add({ text, files })) await shares.saveDraft(name, null);
      if (!leftOut.length) continue;
      toast(interpolate(gettext("A message can hold 10 files of 50 MB each, so I left out %s."), [leftOut.join(", ")]));
    }
  });
}

export function sayShareFailed() {
  history.replaceState(null, "", "#new");
  toast(gettext("What you shared didn't reach me. Please share it again."));
}
