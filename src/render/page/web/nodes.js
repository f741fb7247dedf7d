// The nodes together: by zone or as a ranking, now or after the plan.
import { HIGH_SHARE, drawCard, drawTile, filled, marksAt } from "./cards.js";
import { fillOf, fullest, resourcesOf, share, totalShare } from "./cluster.js";
import { element, groupBy, section } from "./dom.js";
import { linkTo } from "./names.js";
import { paged } from "./paging.js";
import { adjust, place } from "./place.js";
import { report } from "./report.js";
import { compareNames, count, number, percent } from "./words.js";

const MOST_CARDS = 48; // more nodes than this are drawn as tiles
const FIRST_TILES = 200;
const FIRST_ZONES = 12;
const FIRST_RANKS = 24;
const FULLEST_NAMED = 3;
const URGENCIES = { note: 1, good: 2, warning: 3, bad: 4 };
const ANY_RESOURCE = "fullest";

/**
 * The fullest first.
 * @param {Host[]} some @param {Moment} moment @param {string} resource
 */
function rankHosts(some, moment, resource) {
  return some.filter((host) => host[moment])
    .map((host) => ({ host, fill: resource === ANY_RESOURCE ? fullest(host[moment]) : fillOf(host[moment], resource) }))
    .sort((a, b) => share(b.fill) - share(a.fill));
}

/** @param {string} key @param {string} label @param {[value: string, text: string][]} choices */
function drawChoice(key, label, choices) {
  const select = element("select", "", choices.map(([value, text]) =>
    Object.assign(element("option", "", text), { value, selected: value === place(key) })));
  select.name = key;
  select.addEventListener("change", () => adjust({ [key]: select.value }));
  return element("label", "", `${label} `, select);
}

/** @param {string[]} resources */
function drawChoices(resources) {
  /** @type {[string, string][]} */
  const orders = resources.map((resource) => [resource, `by ${resource}`]);
  return element("div", "choices",
    report.outcome ? drawChoice("show", "Show", [["", `after the ${report.kind}`], ["now", "now"]]) : [],
    drawChoice("order", "Order", [["", "by zone"], [ANY_RESOURCE, "the fullest first"], ...orders]));
}

/** @param {boolean} asTiles @param {boolean} isPlanned */
function drawLegend(asTiles, isPlanned) {
  /** @param {number} part @param {number} [before] */
  const sample = (part, before) => filled(element("span", asTiles ? "swatch" : "bar"), part, before);
  /** @type {[holds: boolean, sample: HTMLElement, meaning: string][]} */
  const entries = [
    [true, sample(0.5), asTiles ? "a node, and how much of its fullest resource is requested" : "share requested"],
    [true, sample(0.95), `${percent(HIGH_SHARE)} or more`],
    [isPlanned && !asTiles, sample(0.7, 0.35), "the line is where it stands now"],
    [asTiles, element("span", "swatch marked warning"), "marked, as when cordoned; these come first"],
    [isPlanned, element("span", "swatch marked note planned"), `dashed: only in the ${report.kind}`],
  ];
  return element("ul", "legend", entries.flatMap(([holds, ...parts]) => (holds ? element("li", "", parts) : [])));
}

/** @param {Host[]} some @param {Moment} moment */
function drawFullest(some, moment) {
  const first = rankHosts(some, moment, ANY_RESOURCE).slice(0, FULLEST_NAMED).filter(({ fill }) => share(fill) > 0);
  const names = first.map(({ host, fill }) =>
    element("span", "", linkTo(host.name), ` (${fill[0]} ${percent(share(fill))})`));
  if (some.length === 1 || first.length === 0) return [];
  return [element("p", "fullest", "Fullest: ", element("span", "subjects", names))];
}

/** @param {string} zone @param {Host[]} members @param {Moment} moment */
function drawTiles(zone, members, moment) {
  /** @param {Host} host */
  const urgency = (host) => Math.max(0, ...marksAt(host, moment).map(({ tone }) => URGENCIES[tone]));
  const tiles = element("div", "tiles");
  const ordered = [...members].sort((a, b) => urgency(b) - urgency(a));
  return [tiles, ...paged(`zone.${zone}`, tiles, ordered, FIRST_TILES, (host, at) => drawTile(host, moment, at))];
}

/** @param {string} zone @param {Host[]} members @param {Moment} moment @param {boolean} asTiles */
function drawZone(zone, members, moment, asTiles) {
  const totals = ["cpu", "memory"].map((resource) => `${resource} ${percent(totalShare(members, moment, resource))}`);
  const size = count(members.filter((host) => host[moment]).length, "node");
  const heading = element("h3", "", zone ? `Zone ${zone}` : "No zone",
    element("small", "", ` ${[size, ...totals].join(" · ")}`));
  if (asTiles) return element("div", "zone", heading, drawTiles(zone, members, moment));
  return element("div", "zone", heading, element("div", "cards", members.map((host) => drawCard(host, moment))));
}

/** @param {Host[]} some @param {Moment} moment @param {boolean} asTiles */
function drawZones(some, moment, asTiles) {
  const zones = [...groupBy(some, (host) => host.latest.zone)].sort(([a], [b]) => compareNames(a, b));
  const all = element("div", "zones");
  const more = paged("zones", all, zones, FIRST_ZONES, ([zone, members]) => drawZone(zone, members, moment, asTiles));
  return [...drawFullest(some, moment), all, ...more];
}

/** @param {Host[]} some @param {Moment} moment @param {string} resource */
function drawRanking(some, moment, resource) {
  const cards = element("div", "cards");
  const more = paged("ranks", cards, rankHosts(some, moment, resource), FIRST_RANKS,
    ({ host }, position) => drawCard(host, moment, `${number(position + 1)}.`));
  return [cards, ...more];
}

/** @param {Host[]} some */
export function drawNodes(some) {
  if (some.length === 0) return [];
  const moment = report.outcome && place("show") === "now" ? "now" : "after";
  const isPlanned = Boolean(report.outcome) && moment === "after";
  const shown = some.filter((host) => moment === "after" || host.now);
  const resources = [...new Set(some.flatMap(resourcesOf))];
  const order = [ANY_RESOURCE, ...resources].find((each) => each === place("order"));
  const asTiles = !order && shown.length > MOST_CARDS;
  const title = isPlanned ? `Nodes after the ${report.kind}` : report.outcome ? "Nodes now" : "Nodes";
  return [section("nodes", title, "", drawChoices(resources), drawLegend(asTiles, isPlanned),
    order ? drawRanking(shown, moment, order) : drawZones(shown, moment, asTiles))];
}
