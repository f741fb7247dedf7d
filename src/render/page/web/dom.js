// Elements. Data reaches the page only through here, as text nodes and never as markup.
import { visible } from "./words.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Content | Content[])[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(typeof child === "string" ? visible(child) : child);
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} className @param {string} title @param {string} note @param {(Content | Content[])[]} children */
export function section(className, title, note, ...children) {
  const heading = element("h2", "", element("span", "", title), note ? element("small", "", ` ${note}`) : []);
  return element("section", className, heading, ...children);
}

/** @template Item @param {Item[]} items @param {(item: Item) => string} keyOf */
export function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
