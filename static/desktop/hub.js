// The two event streams that all of an account's tabs share: the log's changes, and the answers under way.
// Neither resumes. Tabs ask what they missed, and an answer's stream starts with all of it so far.

const RECONNECT_MS = 1500;

/** @type {Map<MessagePort, Set<string>>} The turns that each tab follows. */
const tabs = new Map();

/** An event stream that reconnects whatever ended it. A browser's own gives up at a proxy's 502. */
class Stream {
  /** @type {EventSource | undefined} */
  #source;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {() => string | null} address Null when there is nothing to listen for.
   * @param {string[]} names
   * @param {(name: string, data: any) => void} handle
   */
  constructor(address, names, handle) {
    this.address = address;
    this.names = names;
    this.handle = handle;
  }

  restart(delay = 0) {
    this.#source?.close();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#open(), delay);
  }

  #open() {
    const address = this.address();
    if (!address) return;
    const source = (this.#source = new EventSource(address));
    for (const name of this.names) source.addEventListener(name, ({ data }) => this.handle(name, JSON.parse(data)));
    source.onerror = () => {
      tell("doubt", {});
      this.restart(RECONNECT_MS);
    };
  }
}

const changes = new Stream(() => "/api/events", ["ready", "conversation", "project", "turn", "reload"], tell);
const answers = new Stream(answersAddress, ["activity", "delta", "step", "restart", "done"], (name, data) => {
  for (const [port, turns] of tabs) {
    if (turns.has(data.turn)) port.postMessage({ name, data });
    if (name === "done") turns.delete(data.turn);
  }
  if (name === "done") closeIfIdle();
});

/** @param {MessagePort} port */
export function connect(port) {
  port.onmessage = ({ data: { name, turn } }) => {
    const turns = tabs.get(port) ?? new Set();
    tabs.set(port, turns);
    if (name === "follow") turns.add(turn);
    if (name === "unfollow") turns.delete(turn);
    if (name === "leave") tabs.delete(port);
    if (name === "reconnect") changes.restart();
    if (name === "follow" || name === "reconnect") answers.restart();
    else closeIfIdle();
  };
  tabs.set(port, new Set());
  port.postMessage({ name: "ready", data: {} });
}

function answersAddress() {
  const turns = new Set([...tabs.values()].flatMap((each) => [...each]));
  return turns.size ? `/desktop/answers?turn=${[...turns].join("&turn=")}` : null;
}

function closeIfIdle() {
  if (!answersAddress()) answers.restart();
}

/**
 * @param {string} name
 * @param {object} data
 */
function tell(name, data) {
  for (const port of tabs.keys()) port.postMessage({ name, data });
}

self.addEventListener("connect", (event) => connect(/** @type {MessageEvent} */ (event).ports[0]));
changes.restart();
