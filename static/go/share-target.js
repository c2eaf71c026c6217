// Receives what another app shares, in the service worker, and holds it until the page puts it in a draft.

/** @import { Shared } from "./types.js" */
import { newId } from "../shared/ids.js";
import { shares } from "./offline-cache.js";
import { LIMITS } from "./outbox/item.js";

/** @type {(request: Request, shell: string) => Promise<Response>} */
export async function receiveShare(request, shell) {
  try {
    await shares.saveDraft(`${Date.now()}-${newId()}`, await read(await request.formData()));
    return Response.redirect(`${shell}#new`, 303);
  } catch (error) {
    console.warn(error);
    return Response.redirect(`${shell}#share-failed`, 303);
  }
}

/** @type {(form: FormData) => Promise<Shared>} */
async function read(form) {
  const parts = ["title", "text", "url"].map((name) => String(form.get(name) ?? "").replaceAll("\r\n", "\n").trim());
  // Apps often repeat the title or the link in the text.
  const distinct = [...new Set(parts)].filter((part, _, all) => !all.some((other) => other !== part && other.includes(part)));
  /** @type {Shared} */
  const shared = { text: distinct.join("\n"), files: [], leftOut: [] };
  for (const file of form.getAll("files")) {
    if (typeof file === "string" || !(file.name || file.size)) continue;
    if (file.size > LIMITS.fileBytes || shared.files.length === LIMITS.files) shared.leftOut.push(file.name);
    else shared.files.push({ name: file.name, content_type: file.type, bytes: await file.arrayBuffer() });
  }
  return shared;
}
