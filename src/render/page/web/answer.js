// What a page leads with: the verdict, what to do, the warnings, and the cluster in a few figures.
import { hosts, pods, totalShare } from "./cluster.js";
import { element, groupBy, section } from "./dom.js";
import { linked } from "./names.js";
import { paged } from "./paging.js";
import { report } from "./report.js";
import { capitalised, change, number, percent, worst } from "./words.js";

const FIRST_STEPS = 4;
const FIRST_SUBJECTS = 3;
const FIRST_WARNINGS = 3;

export function drawVerdict() {
  const tone = worst(report.verdict.map(([each]) => each));
  const lines = report.verdict.map(([each, text]) =>
    element("p", each === "note" && tone !== "note" ? "" : "headline", linked(text)));
  return element("section", `verdict panel ${tone}`, lines);
}

/** @param {[action: string, steps: PageReport["steps"]]} group @param {number} position */
function drawStep([action, steps], position) {
  const subjects = [...new Set(steps.map(([, subject]) => subject).filter((subject) => subject))];
  const reason = steps[0]?.[2] ?? "";
  const list = element("span", "subjects");
  const more = paged(`step${position}`, list, subjects, FIRST_SUBJECTS, (text) => element("span", "", linked(text)));
  const isNamedByReason = subjects.length === 1 && reason.startsWith(`${subjects[0]} `);
  return element("li", "",
    element("p", "action", linked(capitalised(action))),
    subjects.length > 0 && !isNamedByReason ? element("p", "", "For ", list, " ", more) : [],
    reason ? element("p", "faint", subjects.length > 1 ? "The first: " : "", linked(reason)) : []);
}

/** @param {PageReport["steps"]} steps */
export function drawSteps(steps) {
  if (steps.length === 0) return [];
  const list = element("ul", "");
  const more = paged("steps", list, [...groupBy(steps, ([action]) => action)], FIRST_STEPS, drawStep);
  return [section("steps panel", "What to do", "", list, more)];
}

export function drawNothingToDo() {
  const isWell = report.steps.length === 0 && report.verdict.every(([tone]) => tone === "good" || tone === "note");
  return isWell ? [section("steps panel", "What to do", "", element("p", "action", "Nothing."))] : [];
}

/** @param {string[]} warnings */
export function drawWarnings(warnings) {
  if (warnings.length === 0) return [];
  const list = element("ul", "");
  const more = paged("warnings", list, warnings, FIRST_WARNINGS, (text) => element("li", "", linked(text)));
  return [section("warnings panel warning", "Warnings", number(warnings.length), list, more)];
}

/** @returns {PageReport["figures"]} */
function clusterFigures() {
  const all = [...hosts.values()];
  const everyPod = [...pods.values()];
  /** @type {[string, (moment: Moment) => string][]} */
  const measures = [
    ["Nodes", (moment) => number(all.filter((host) => host[moment]).length)],
    ["Pods on nodes", (moment) => number(everyPod.filter((pod) => pod[moment]).length)],
    ["Pods pending", (moment) => number(everyPod.filter((pod) => pod[moment] === "").length)],
    ["cpu requested", (moment) => percent(totalShare(all, moment, "cpu"))],
    ["Memory requested", (moment) => percent(totalShare(all, moment, "memory"))],
  ];
  return measures.map(([name, measure]) => [name, measure("now"), measure("after")]);
}

export function drawFigures() {
  const figures = [...report.figures, ...clusterFigures()].map(([name, now, after]) =>
    element("div", "panel", element("dt", "", name), element("dd", "", change(now, after))));
  const list = element("dl", "figures", figures);
  return report.outcome ? section("", "Before and after", `now → after the ${report.kind}`, list) : list;
}
