// Builds the elements that recording and reading aloud show on either surface.

const ICONS = new URL("../icons.svg", import.meta.url).pathname;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} name */
export function icon(name) {
  const template = element("template", { innerHTML: `<svg class="icon" aria-hidden="true"><use href="${ICONS}#${name}"/></svg>` });
  return template.content;
}

/** @type {(name: string, label: string, onclick: () => unknown) => HTMLButtonElement} */
export const iconButton = (name, label, onclick) =>
  element("button", { type: "button", className: `voice-${name}`, title: label, ariaLabel: label, onclick }, icon(name));
