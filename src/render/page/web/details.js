// The view of one node, and that of one pod.
import { drawMarks } from "./cards.js";
import { fillOf, hosts, labelsOf, ownerOf, pods, requestsOf, resourcesOf, share } from "./cluster.js";
import { element, section } from "./dom.js";
import { linked, namesIn } from "./names.js";
import { drawPassages } from "./passages.js";
import { link, place } from "./place.js";
import { drawPods, whereabouts } from "./pods.js";
import { report } from "./report.js";
import { drawRows, drawTable } from "./tables.js";
import { amount, change, compareNames, percent } from "./words.js";

const FIRST_MENTIONS = 4;
const PODS_OF_A_NODE = 250;

/** @param {string} title @param {Content[]} marks @param {string[][]} facts each a name and a value */
function drawHead(title, marks, facts) {
  const known = facts.filter(([, value]) => value).map(([name = "", value = ""]) =>
    element("div", "", element("dt", "", name), element("dd", "", linked(value))));
  const back = link({}, "back", place("q") ? "← Back to the search" : "← Back to the overview");
  return [back, section("subject", title, "", marks, element("dl", "facts", known))];
}

/**
 * The rows of the report's tables that name any of these.
 * @param {string[]} names
 */
function drawMentions(names) {
  const wanted = new Set(names);
  /** @param {string[]} row */
  const mentions = (row) => row.some((cell) => namesIn(cell).some((name) => wanted.has(name)));
  return report.tables.flatMap((table) => drawTable(table, table.rows.filter(mentions), FIRST_MENTIONS));
}

/** @param {Host} host @param {string} resource */
function resourceRow({ now, after, latest }, resource) {
  const before = fillOf(now ?? latest, resource);
  const later = fillOf(after ?? latest, resource);
  /** @param {(fill: Fill) => string} describe */
  const both = (describe) => change(describe(before), describe(later));
  return [resource, both((fill) => percent(share(fill))), both((fill) => amount(resource, fill[1])),
    both((fill) => amount(resource, fill[2] - fill[1])), both((fill) => amount(resource, fill[2]))];
}

/** @param {Host} host */
function taintRows({ now, after }) {
  return [...new Set([...now?.taints ?? [], ...after?.taints ?? []])].map((taint) => {
    if (!now?.taints.includes(taint)) return [taint, "would be added"];
    return [taint, after && !after.taints.includes(taint) ? "would be taken off" : ""];
  });
}

/** @param {string} name */
export function drawNode(name) {
  const host = hosts.get(name);
  if (!host) return drawHead(`This page has no node ${name}`, [], []);
  const residents = [...host.now?.pods ?? [], ...host.after?.pods ?? []];
  const names = [...new Set(residents.map(([pod]) => pod))].sort(compareNames);
  const changes = host.now && host.after && host.now !== host.after;
  const facts = [["Zone", host.latest.zone], ["Pods", names.length > 0 ? "" : "none"]];
  const resources = resourcesOf(host).map((resource) => resourceRow(host, resource));
  return [
    ...drawHead(`Node ${name}`, drawMarks(host.marks), facts),
    ...drawRows(changes ? `Resources, now → after the ${report.kind}` : "Resources",
      ["Resource", "Share", "Requested", "Free", "Allocatable"], resources),
    ...drawMentions([name, ...names]),
    ...drawPods("Pods", names.flatMap((pod) => pods.get(pod) ?? []), false, PODS_OF_A_NODE),
    ...drawRows("Taints", ["Taint", "Note"], taintRows(host)),
    ...drawRows("Labels", [], labelsOf(host.latest).sort(compareNames).map((label) => [label]), PODS_OF_A_NODE),
  ];
}

/** @param {string} name */
function drawAccount(name) {
  const account = report.accounts.find((each) => each.pods.includes(name));
  if (!account) return [];
  const [first] = account.pods;
  /** @type {Passage[]} */
  const lead = first === name ? [] : [{ line: `It fares as ${first} does:`, tone: "note" }];
  return drawPassages([...lead, ...account.passages]);
}

/** @param {string} name */
export function drawPod(name) {
  const pod = pods.get(name);
  if (!pod) return drawHead(`This page has no pod ${name}`, [], []);
  const asks = requestsOf(pod.data).map((request) => `${request[0]} ${amount(...request)}`).join(", ");
  const planned = pod.terminatingFrom === "after";
  const text = planned ? "would be terminating" : "terminating";
  const marks = drawMarks(pod.terminatingFrom ? [{ tone: "warning", text, planned }] : []);
  return [
    ...drawHead(`Pod ${name}`, marks, [
      ["Workload", ownerOf(pod.data)],
      ["Now", whereabouts(pod.now)],
      [`After the ${report.kind}`, report.outcome ? whereabouts(pod.after) : ""],
      ["Asks for", asks || "nothing"],
    ]),
    ...drawAccount(name),
    ...drawMentions([name]),
  ];
}
