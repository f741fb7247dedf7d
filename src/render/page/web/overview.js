// The whole report, or as much of it as a search finds.
import { drawFigures, drawNothingToDo, drawSteps, drawVerdict, drawWarnings } from "./answer.js";
import { hosts, labelsOf, ownerOf, pods } from "./cluster.js";
import { element } from "./dom.js";
import { drawNodes } from "./nodes.js";
import { drawPassages, textsOf } from "./passages.js";
import { drawPods } from "./pods.js";
import { report } from "./report.js";
import { matcherOf } from "./search.js";
import { drawTable } from "./tables.js";
import { compareNames, count } from "./words.js";

const MOST_PODS_LISTED = 2000;

export function drawOverview() {
  const tables = report.tables.filter(({ rows }) => rows.length > 0);
  // Before the nodes come the tables of what is wrong, or else the first.
  const leading = Math.max(tables.map(({ tone }) => tone).lastIndexOf("bad") + 1, 1);
  const drawn = tables.flatMap((table) => drawTable(table, table.rows));
  return [
    drawVerdict(), ...drawSteps(report.steps), ...drawNothingToDo(), ...drawWarnings(report.warnings),
    ...drawPassages(report.passages), drawFigures(), ...drawn.slice(0, leading),
    ...drawNodes([...hosts.values()]), ...drawn.slice(leading),
  ];
}

/** @param {Host} host */
const textsOfHost = ({ name, now, latest, marks }) =>
  [name, latest.zone, ...labelsOf(latest), ...latest.taints, ...now?.taints ?? [], ...marks.map(({ text }) => text)];

/** @param {Pod} pod */
const textsOfPod = (pod) => [pod.data[0], ownerOf(pod.data), pod.now === "" || pod.after === "" ? "pending" : ""];

/** @param {Matcher} matches */
function findPods(matches) {
  const explained = new Set(report.accounts.flatMap((each) => (matches(textsOf(each.passages)) ? each.pods : [])));
  return [...pods.values()].filter((pod) => explained.has(pod.data[0]) || matches(textsOfPod(pod)));
}

/** @param {Pod[]} found */
function drawFoundPods(found) {
  const listed = found.slice(0, MOST_PODS_LISTED).sort((a, b) => compareNames(a.data[0], b.data[0]));
  return drawPods(listed.length < found.length ? "Some pods; narrow the search for others" : "Pods", listed, true);
}

/**
 * The verdict always stays.
 * @param {string} query
 */
export function drawMatches(query) {
  const matches = matcherOf(query);
  const inVerdict = report.verdict.filter(([, text]) => matches([report.title, text]));
  const steps = report.steps.filter((step) => matches(["What to do", ...step]));
  const warnings = report.warnings.filter((warning) => matches(["Warnings", warning]));
  const passages = report.passages.length > 0 && matches(textsOf(report.passages)) ? [report.passages] : [];
  const rows = report.tables.map((table) => table.rows.filter((row) => matches([table.title, ...row])));
  const someHosts = [...hosts.values()].filter((host) => matches(textsOfHost(host)));
  const somePods = findPods(matches);
  /** @type {[number, string][]} */
  const counts = [[inVerdict.length + passages.length, "passage"], [steps.length, "step"], [warnings.length, "warning"],
    [rows.flat().length, "row"], [someHosts.length, "node"], [somePods.length, "pod"]];
  const summary = counts.filter(([found]) => found > 0).map(([found, noun]) => count(found, noun)).join(", ");
  return {
    summary: summary || "Nothing matches",
    sections: [
      drawVerdict(), ...drawSteps(steps), ...drawWarnings(warnings), ...passages.flatMap(drawPassages),
      ...report.tables.flatMap((table, at) => drawTable(table, rows[at] ?? [])),
      ...drawNodes(someHosts), ...drawFoundPods(somePods),
      ...summary ? [] : [element("p", "faint", `Nothing on this page has all of: ${query}`)],
    ],
  };
}
