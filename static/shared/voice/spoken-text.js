// Turns a drawn answer into the sentences that a voice should say.

const UNSPOKEN = ".code, pre, math, sup, .endnote, button";
const BLOCKS = "p, li, h1, h2, h3, h4, h5, h6, blockquote, tr, br, div";
/** The first script that a word has decides its language. Japanese has Han characters too. */
const SCRIPTS = Object.entries({
  ko: /\p{Script=Hangul}/u,
  ja: /[\p{Script=Hiragana}\p{Script=Katakana}]/u,
  zh: /\p{Script=Han}/u,
  ru: /\p{Script=Cyrillic}/u,
  en: /\p{Script=Latin}/u,
});

/**
 * Sentence by sentence, because some browsers fall silent in a long utterance, and an answer may mix languages.
 * @type {(prose: Element) => {text: string, language: string}[]}
 */
export function sentencesOf(prose) {
  const whole = plainText(prose);
  const usual = languageOf(whole) ?? document.documentElement.lang;
  return [...new Intl.Segmenter(usual, { granularity: "sentence" }).segment(whole)]
    .map(({ segment }) => segment.trim().replace(/,$/, ""))
    .filter((text) => /[\p{L}\p{N}]/u.test(text))
    .map((text) => ({ text, language: languageOf(text) ?? usual }));
}

/** One line for each block. */
function plainText(/** @type {Element} */ prose) {
  const copy = /** @type {Element} */ (prose.cloneNode(true));
  for (const unspoken of copy.querySelectorAll(UNSPOKEN)) unspoken.remove();
  for (const block of copy.querySelectorAll(BLOCKS)) {
    block.before("\u2029");
    block.after("\u2029");
  }
  for (const cell of copy.querySelectorAll("td, th")) cell.append(",");
  return (copy.textContent ?? "")
    .replace(/https?:\/\/(?:www\.)?([^\s/]+)\S*/g, "$1")
    .replace(/\[\d+\]|\p{Emoji_Presentation}/gu, "")
    .replace(/[^\S\u2029]+/g, " ");
}

/**
 * The script with the most words, so that one Korean name does not give an English sentence a Korean voice.
 * A Korean voice can say English words and an English voice cannot say Korean, so English counts for less.
 * @param {string} text
 */
function languageOf(text) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const word of text.split(/\s/)) {
    const [language] = SCRIPTS.find(([, script]) => script.test(word)) ?? [];
    if (language) weights.set(language, (weights.get(language) ?? 0) + (language === "en" ? 1 : 3));
  }
  return [...weights].sort((a, b) => b[1] - a[1])[0]?.[0];
}
