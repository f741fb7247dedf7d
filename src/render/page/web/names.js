// Finds the nodes and pods that a text names, and links to them.
import { hosts, pods } from "./cluster.js";
import { link } from "./place.js";

// A name in a sentence, perhaps after its kind, and without the stop or colon that follows it.
const NAME_IN_TEXT = /((?:Node\/|Pod\/)?)([^\s,;()]*[^\s,;().:])/;

/** @param {string} name */
const isName = (name) => hosts.has(name) || pods.has(name);

/**
 * A node called "a" or "3" is not meant wherever a sentence has that word.
 * @param {string} word
 */
const isNameInText = (word) => isName(word) && !/^([a-z]+|[\d.]+)$/.test(word);

/** @param {string} text */
const pieces = (text) => text.split(NAME_IN_TEXT).filter((piece) => piece);

/** @param {string} text */
export const namesIn = (text) => (isName(text) ? [text] : pieces(text).filter(isNameInText));

/** @param {string} name */
export const linkTo = (name) => link(hosts.has(name) ? { node: name } : { pod: name }, "", name);

/** @param {string} text @returns {Content[]} */
export function linked(text) {
  if (isName(text)) return [linkTo(text)];
  return pieces(text).map((piece) => (isNameInText(piece) ? linkTo(piece) : piece));
}
