// The two switches of memory, the offer to turn them on, and the offer to read earlier messages.

/** @import { Account, History, Suggestions } from "../types.js" */
import { announce, engine } from "../session.js";
import { make, redraw } from "../views/dom.js";
import { attempt, button } from "../views/toast.js";
import { Sheet, ask, notice } from "./sheet.js";
import { pasteMemories, suggestionsNotice } from "./suggestions.js";

const number = new Intl.NumberFormat(document.documentElement.lang).format;

export async function openMemorySettings() {
  /** @type {Account} */
  const account = await engine.call("GET", "account");
  const form = switches(account);
  for (const input of form.querySelectorAll("input")) {
    input.checked = account[/** @type {"recall_across" | "learn_facts"} */ (input.name)];
    // It shows only what the engine has stored.
    input.onclick = (event) => {
      const wanted = input.checked;
      event.preventDefault();
      attempt(async () => (input.checked = (await change("PATCH", "account", { [input.name]: wanted }))[input.name]));
    };
  }
  const apart = gettext("A conversation that you keep apart, from its menu, gives and gets neither recall nor facts.");
  const paste = make("div", "buttons", button(gettext("Paste a list of memories"), pasteMemories));
  new Sheet(gettext("Memory settings"), [form, make("p", "aside", apart), paste]);
}

/**
 * Draw what waits for the person's decision. Resolve to whether earlier messages are being read.
 * @param {Element} element
 */
export async function drawOffers(element) {
  /** @type {[Account, History, Suggestions]} */
  const [account, history, waiting] = await Promise.all([engine.call("GET", "account"), engine.call("GET", "facts/history"), engine.call("GET", "suggestions")]);
  redraw(element, [account, history, waiting.count], () => [
    suggestionsNotice(waiting),
    account.memory_offer_pending ? offer(account) : aboutReading(account, history),
  ]);
  return history.waiting > 0 && !history.obstacle;
}

/** @type {typeof engine.call} */
async function change(...request) {
  const changed = await engine.call(...request);
  announce("memory");
  return changed;
}

/**
 * Both switches, on, each with what it sends to which model.
 * @param {Account} account
 */
function switches({ answering_model, summary_model }) {
  const to = (/** @type {string} */ text, /** @type {string} */ model) => interpolate(text, { model }, true);
  const builtIn = gettext("The built-in model answers, on the computer that Pippa runs on.");
  const recall = [
    gettext("Pippa quotes your other conversations when they bear on a question."),
    answering_model
      ? to(gettext("Those passages, with their titles and dates, are sent to the model that answers, by default %(model)s."), answering_model)
      : builtIn,
  ];
  const learn = [
    gettext("Pippa notes lasting things that you say about yourself, and knows them in every conversation."),
    summary_model
      ? to(gettext("To find them, your messages are sent to %(model)s."), summary_model)
      : gettext("The built-in model is too small to find them, so she keeps only what you ask her to remember."),
    answering_model
      ? to(gettext("The facts go with every message to the model that answers, by default %(model)s."), answering_model)
      : builtIn,
  ];
  return make(
    "div",
    {},
    ...switchFor("recall_across", gettext("Recall across conversations"), recall),
    ...switchFor("learn_facts", gettext("Learn facts about me"), learn),
  );
}

/** @type {(name: string, label: string, sentences: string[]) => Element[]} */
function switchFor(name, label, sentences) {
  const help = sentences.join(" ");
  const input = make("input", { type: "checkbox", name, checked: true, ariaDescription: help });
  return [make("label", "switch", input, label), make("p", "aside", help)];
}

/** @param {Account} account One that is older than the two switches' being on by default. */
function offer(account) {
  const form = switches(account);
  const chosen = () => Object.fromEntries([...form.querySelectorAll("input")].map(({ name, checked }) => [name, checked]));
  return make(
    "section",
    "card",
    make("p", {}, make("strong", {}, gettext("Pippa can remember you from one conversation to the next"))),
    form,
    make(
      "div",
      "buttons",
      button(gettext("No, thanks"), () => change("PATCH", "account", { memory_offer_pending: false })),
      button(gettext("Turn on"), () => change("PATCH", "account", chosen()), "pill primary"),
    ),
  );
}

/** @type {(account: Account, history: History) => Element | null} */
function aboutReading(account, { unread, calls, tokens, obstacle, waiting, done, failing }) {
  if (!account.learn_facts) return notice(gettext("Pippa is not learning new facts."), gettext("Change"), openMemorySettings);
  if (obstacle) return null;
  if (waiting) {
    const progress = interpolate(gettext("Reading earlier messages: %(done)s of %(all)s."), { done: number(done), all: number(done + waiting) }, true);
    const trouble = failing ? ` ${gettext("The model isn’t answering. Pippa will try again.")}` : "";
    return notice(progress + trouble, gettext("Stop reading"), () => change("DELETE", "facts/history"));
  }
  if (!unread) return null;
  const estimate = { calls: number(calls), tokens: number(tokens), model: account.summary_model };
  const confirm = () =>
    ask(gettext("Read earlier messages?"), {
      note: interpolate(gettext("Your own messages are sent to %(model)s, in the background. Estimated requests: %(calls)s. Estimated tokens: %(tokens)s."), estimate, true),
      verb: gettext("Read them"),
      act: () => change("POST", "facts/history"),
    });
  const text = ngettext("%s earlier message has not been read for facts.", "%s earlier messages have not been read for facts.", unread);
  return notice(interpolate(text, [number(unread)]), gettext("Read…"), confirm);
}
