// Stores and uploads attached files until the engine has the message that carries them.

import { newId } from "../shared/ids.js";
import { ask, askJson, decode, failure, Refused } from "./engine.js";
import { fileStore } from "./file-store.js";

/**
 * @typedef {object} AttachedFile
 * @property {string} id
 * @property {string} name
 * @property {number} size
 * @property {boolean} [voiceNote]
 * @property {boolean} [uploaded]
 * @property {string} [reading] How the engine read it, as in the API.
 * @property {string} [remark] What the engine could not read, or had to guess.
 */

/** @type {Map<string, {bytes: File, preview: string}>} Files that were picked in this page. */
const picked = new Map();
/** @type {Map<string, {done: Promise<void>, stopper: AbortController}>} */
const underWay = new Map();

/**
 * @param {File} bytes
 * @returns {AttachedFile}
 */
export function attach(bytes) {
  const id = newId();
  const preview = /^image\/(png|jpeg|gif|webp|avif)$/.test(bytes.type) ? URL.createObjectURL(bytes) : "";
  picked.set(id, { bytes, preview });
  fileStore.put(id, bytes);
  return { id, name: bytes.name, size: bytes.size };
}

/**
 * Stop a file's upload and delete the browser's copy.
 * @param {AttachedFile} file
 */
export function release(file) {
  underWay.get(file.id)?.stopper.abort();
  URL.revokeObjectURL(previewOf(file));
  picked.delete(file.id);
  return fileStore.delete(file.id);
}

/** @param {AttachedFile} file */
export function previewOf({ id }) {
  return picked.get(id)?.preview ?? "";
}

/** @param {AttachedFile} file */
export function isUploading({ id }) {
  return underWay.has(id);
}

/**
 * Upload a file unless the engine has it. Calls that overlap share one request.
 * @param {AttachedFile} file
 */
export async function upload(file) {
  if (!file.uploaded && !isUploading(file)) {
    const stopper = new AbortController();
    underWay.set(file.id, { stopper, done: put(file, stopper.signal).finally(() => underWay.delete(file.id)) });
  }
  await underWay.get(file.id)?.done;
}

/** @param {AttachedFile} file */
export function awaitsReading({ uploaded, voiceNote, reading = "waiting" }) {
  return Boolean(uploaded) && !voiceNote && reading === "waiting";
}

/**
 * Ask the engine what it made of an uploaded file.
 * @param {AttachedFile} file
 */
export async function checkReading(file) {
  try {
    const { reading, problem, notice } = await askJson("GET", `/desktop/attachments/${file.id}`);
    Object.assign(file, { reading, remark: [problem, notice].filter(Boolean).join(" ") });
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    file.uploaded = false;
  }
}

/**
 * @param {AttachedFile} file
 * @param {AbortSignal} signal
 */
async function put(file, signal) {
  const body = await bytesOf(file);
  const url = `/api/attachments/${file.id}?${new URLSearchParams({ name: file.name })}${file.voiceNote ? "&voice_note=true" : ""}`;
  try {
    if (decode(await ask(url, { method: "PUT", body, signal })).id !== file.id) throw failure(0, "");
    file.uploaded = true;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** @param {AttachedFile} file */
export async function bytesOf({ id, name }) {
  const bytes = picked.get(id)?.bytes ?? (await fileStore.get(id));
  // A dropped folder, or a file that has since moved, would otherwise look like a lost engine.
  if (bytes && (await bytes.slice(0, 1).arrayBuffer().catch(() => null))) return bytes;
  const message = interpolate(gettext("%s can no longer be read. Remove it and attach it again."), [name]);
  throw new Refused({ code: "unreadable", message });
}
