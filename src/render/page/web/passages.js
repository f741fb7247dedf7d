// What a command prints as text: lines, headings and tables.
import { element } from "./dom.js";
import { linked } from "./names.js";
import { drawGrid } from "./tables.js";

/** @param {Passage[]} passages */
export const textsOf = (passages) => passages.flatMap((passage) =>
  ("rows" in passage ? passage.rows.flat() : "heading" in passage ? passage.heading : passage.line));

/** @param {Passage} passage @param {number} position */
function drawPassage(passage, position) {
  if ("rows" in passage) return drawGrid(`passage${position}`, passage);
  if ("heading" in passage) return [element("h3", "", passage.heading)];
  const line = passage.line.trim();
  return [element("p", line.startsWith("- ") ? "item" : passage.tone, linked(line.replace(/^- /, "")))];
}

/** @param {Passage[]} passages */
export function drawPassages(passages) {
  return passages.length > 0 ? [element("section", "passages panel", passages.flatMap(drawPassage))] : [];
}
