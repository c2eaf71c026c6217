// Matches typed words against a short text.

/**
 * Whether `text` holds each of the typed words, in any order and case.
 * @type {(text: string, typed: string) => boolean}
 */
export const holdsEvery = (text, typed) =>
  typed.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
