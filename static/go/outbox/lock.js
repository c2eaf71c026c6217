/** @import { Database } from "./database.js" */
import { newId } from "../../shared/ids.js";
import { result } from "./database.js";

const LEASE_MS = 6000;

/**
 * Run `work` unless another tab or the service worker is draining.
 * @type {<T>(database: Database, work: () => Promise<T>) => Promise<T | "busy">}
 */
export async function alone(database, work) {
  if (navigator.locks) {
    return navigator.locks.request("pippa-drain", { ifAvailable: true }, (lock) => (lock ? work() : "busy"));
  }
  // Plain http has no Web Locks. A tab that outlives its lease can only repeat a request, which is harmless.
  const holder = newId();
  const renew = () => lease(database, holder, Date.now());
  if (!(await renew())) return "busy";
  const renewal = setInterval(renew, LEASE_MS / 3);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    await lease(database, holder, 0);
  }
}

/** @type {(database: Database, holder: string, since: number) => Promise<boolean>} */
function lease(database, holder, since) {
  return database.transact("readwrite", async ({ state }) => {
    const held = await result(state.get("lease"));
    if (held && held.holder !== holder && Math.abs(Date.now() - held.since) < LEASE_MS) return false;
    state.put({ holder, since }, "lease");
    return true;
  });
}
