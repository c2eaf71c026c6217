// Sends a selection of conversations to the API in batches.

/** The engine's `limits.SELECTION`. */
const BATCH = 50;

/**
 * Send one batch at a time, and stop at the first that fails.
 * @template T
 * @param {string[]} ids
 * @param {(batch: string[]) => Promise<T>} send
 * @returns {Promise<T[]>}
 */
export async function inBatches(ids, send) {
  const results = [];
  for (let start = 0; start < ids.length; start += BATCH) results.push(await send(ids.slice(start, start + BATCH)));
  return results;
}
