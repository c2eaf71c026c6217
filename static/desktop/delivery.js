// The requests that put a message in the log. Each can be repeated safely.

import { askJson, failure, Refused } from "./engine.js";
import { upload } from "./uploads.js";

/**
 * @typedef {object} Message
 * @property {string} requestId
 * @property {string} conversationId
 * @property {Record<string, string> | null} starts The fields that its conversation is created with, while it may not exist yet.
 * @property {string} text
 * @property {import("./uploads.js").AttachedFile[]} files
 * @property {boolean} [searchWeb]
 * @property {number} writtenAt Also its place in the order.
 * @property {boolean} [failed]
 * @property {string} [refusal] Why the engine said no. It then waits for the person.
 */

/** A message that took longer than this to leave says when it was written. */
const LATE_MS = 60_000;

/**
 * The engine's acknowledgement of a message. One that has since been erased has no `seq`.
 * @typedef {{seq?: number}} Receipt
 */

/**
 * @param {Message} message
 * @returns {Promise<Receipt>}
 */
export async function deliver(message) {
  try {
    return await post(message);
  } catch (error) {
    if (!(error instanceof Refused && error.code === "attachment_missing")) throw error;
    // The engine removes an upload that no message claims within a day.
    for (const file of message.files) file.uploaded = false;
    return post(message);
  }
}

/**
 * Ask whether a message arrived. Null means that it did not.
 * @param {string} requestId
 * @returns {Promise<Receipt | null>}
 */
export async function findReceipt(requestId) {
  try {
    return await receiptFrom(askJson("GET", `/api/turns/${requestId}`), requestId);
  } catch (error) {
    if (error instanceof Refused && error.code === "turn_not_found") return null;
    throw error;
  }
}

/** @param {Message} message */
async function post({ requestId, conversationId, starts, text, files, searchWeb, writtenAt }) {
  await Promise.all(files.map(upload));
  const url = `/api/conversations/${conversationId}`;
  if (starts) await askJson("POST", "/api/conversations", { ...starts, id: conversationId });
  const question = {
    request_id: requestId,
    text,
    attachments: files.map((file) => file.id),
    search_web: searchWeb || undefined,
    written_at: Date.now() - writtenAt > LATE_MS ? new Date(writtenAt) : undefined,
  };
  return receiptFrom(askJson("POST", `${url}/turns`, question), requestId);
}

/**
 * Only an acknowledgement of this very turn counts as stored.
 * @param {Promise<Record<string, any>>} request
 * @param {string} requestId
 * @returns {Promise<Receipt>}
 */
async function receiptFrom(request, requestId) {
  try {
    const turn = await request;
    if (turn.request_id !== requestId) throw failure(0, "");
    return { seq: turn.seq };
  } catch (error) {
    if (error instanceof Refused && error.code === "turn_deleted") return {};
    throw error;
  }
}
