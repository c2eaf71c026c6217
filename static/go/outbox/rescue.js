// Reading a damaged outbox as it is, without judging it, so that a person can rescue their words.

/** @import { Seal } from "../types.js" */
/** @import { Database } from "./database.js" */
/** @import { Store } from "./store.js" */
import { result } from "./database.js";

const OWNER = /^[\da-f-]{36}\/[\da-f-]{36}$/;

/**
 * The seals of the outboxes that resets have set aside, oldest first.
 * @type {(database: Database) => Promise<Seal[]>}
 */
export function damagedCopies(database) {
  return database.transact("readonly", async ({ damaged }) => {
    const keys = /** @type {string[][]} */ (await result(damaged.getAllKeys()));
    const seals = await Promise.all(keys.filter((key) => key[1] === "seal").map((key) => result(damaged.get(key))));
    return seals.sort((a, b) => a.at.localeCompare(b.at));
  });
}

/**
 * What the outbox held under this seal, before or after a reset, as JSON with its files as data URLs.
 * A record that still names another owner is left out, with its files.
 * @param {Store} store
 * @param {Seal} seal
 */
export async function rescue({ database, owner }, seal) {
  const [records, files] = await database.transact("readonly", async (stores) => {
    const current = (await result(stores.state.get("seal")))?.id === seal.id;
    const read = async (/** @type {string} */ name) => {
      const source = current ? stores[name] : stores.damaged;
      const range = current ? null : IDBKeyRange.bound([seal.id, name], [seal.id, name, []]);
      const [keys, values] = await Promise.all([result(source.getAllKeys(range)), result(source.getAll(range))]);
      return keys.map((key, index) => ({ key: Array.isArray(key) ? key[2] : key, value: values[index] }));
    };
    return Promise.all([read("turns"), read("files")]);
  });
  const foreign = records.filter(({ value }) => OWNER.test(value?.owner) && value.owner !== owner);
  const withheld = JSON.stringify(foreign);
  const own = files.filter(({ key }) => !withheld.includes(String(key)));
  return {
    seal,
    turns: records.filter((record) => !foreign.includes(record)),
    files: await Promise.all(own.map(async ({ key, value }) => ({ key, value: await dataUrl(value) }))),
  };
}

/** @param {BlobPart} bytes */
function dataUrl(bytes) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes]));
  });
}
