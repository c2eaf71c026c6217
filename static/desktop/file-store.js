// The bytes of files that are not yet part of a stored turn, in IndexedDB, so that they outlast a reload.

const DATABASE = `pippa-files:${document.body.dataset.account}`;
const STORE = "files";
let erased = false;

export const fileStore = {
  /** @type {(id: string) => Promise<Blob | undefined>} */
  get: (id) => transact("readonly", (store) => store.get(id)),
  /** @type {(id: string, bytes: Blob | object) => Promise<unknown>} */
  put: async (id, bytes) => erased || transact("readwrite", (store) => store.put(bytes, id)),
  /** @type {(id: string) => Promise<unknown>} */
  delete: (id) => transact("readwrite", (store) => store.delete(id)),
  /** @type {(prefix: string) => Promise<string[]>} */
  keysUnder: async (prefix) => (await transact("readonly", (store) => store.getAllKeys(under(prefix)))) ?? [],
  /** @type {(prefix: string) => Promise<any[]>} */
  valuesUnder: async (prefix) => (await transact("readonly", (store) => store.getAll(under(prefix)))) ?? [],
  /** @type {(prefix: string) => Promise<unknown>} */
  deleteUnder: (prefix) => transact("readwrite", (store) => store.delete(under(prefix))),
  /** Remove everything, and store no more from this page, which may still be recording. */
  clear() {
    erased = true;
    return transact("readwrite", (store) => store.clear());
  },
};

/** @param {string} prefix */
const under = (prefix) => IDBKeyRange.bound(prefix, `${prefix}\uffff`);

/**
 * Run one request. It gives undefined where storage is blocked or full: a file then lasts as long as the page.
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest} makeRequest
 * @returns {Promise<any>}
 */
async function transact(mode, makeRequest) {
  let database;
  try {
    database = await open();
    const transaction = database.transaction(STORE, mode);
    const request = makeRequest(transaction.objectStore(STORE));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    return request.result;
  } catch {
    return undefined;
  } finally {
    database?.close();
  }
}

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = reject;
  });
}
