// One node at a glance: as a card with a bar for each resource or, among many, as a tile.
import { fillOf, fullest, resourcesOf, share } from "./cluster.js";
import { element } from "./dom.js";
import { link } from "./place.js";
import { change, percent, visible, worst } from "./words.js";

export const HIGH_SHARE = 0.9;

/** @param {Host} host @param {Moment} moment */
export const marksAt = (host, moment) => host.marks.filter((mark) => moment === "after" || !mark.planned);

/** @param {Mark[]} marks */
export const drawMarks = (marks) =>
  marks.map(({ tone, planned, text }) => element("span", `mark ${tone} ${planned ? "planned" : ""}`, text));

/** @param {Mark[]} marks */
export function outlineOf(marks) {
  if (marks.length === 0) return "";
  return `marked ${worst(marks.map(({ tone }) => tone))} ${marks.some(({ planned }) => planned) ? "planned" : ""}`;
}

/** @template {HTMLElement} Made @param {Made} made @param {number} part @param {number} [before] */
export function filled(made, part, before = part) {
  made.style.setProperty("--share", `${100 * Math.min(part, 1)}%`);
  made.style.setProperty("--before", `${100 * Math.min(before, 1)}%`);
  made.classList.toggle("high", part >= HIGH_SHARE);
  made.classList.toggle("changed", percent(part) !== percent(before));
  return made;
}

/** @param {Host} host @param {Moment} moment @param {string} resource */
function drawFill(host, moment, resource) {
  const part = share(fillOf(host[moment], resource));
  const before = host.now ? share(fillOf(host.now, resource)) : part;
  return element("div", "fill",
    element("span", "", resource),
    filled(element("span", "bar"), part, before),
    element("span", "share", change(percent(before), percent(part))));
}

/** @param {Host} host @param {Moment} moment @param {string} rank */
export function drawCard(host, moment, rank = "") {
  const marks = marksAt(host, moment);
  const name = [...rank ? [element("span", "rank", `${rank} `)] : [], element("b", "", host.name)];
  return link({ node: host.name }, `card ${outlineOf(marks)}`,
    element("div", "", name, " ", drawMarks(marks)),
    element("div", "fills", resourcesOf(host).map((resource) => drawFill(host, moment, resource))));
}

/**
 * A zone's tiles are one stop for the Tab key.
 * @param {Host} host @param {Moment} moment @param {number} position
 */
export function drawTile(host, moment, position) {
  const marks = marksAt(host, moment);
  const fill = fullest(host[moment]);
  const tile = filled(link({ node: host.name }, `tile ${outlineOf(marks)}`), share(fill));
  tile.title = visible([host.name, ...marks.map(({ text }) => text), `${fill[0]} ${percent(share(fill))}`].join(", "));
  tile.tabIndex = position === 0 ? 0 : -1;
  return tile;
}

/** @param {KeyboardEvent} event @param {HTMLElement} tile */
export function moveAmongTiles(event, tile) {
  const tiles = [...tile.parentElement?.querySelectorAll("a") ?? []];
  const across = tiles.filter((other) => other.offsetTop === tiles[0]?.offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  tiles[tiles.findIndex((other) => other === tile) + step]?.focus();
}
