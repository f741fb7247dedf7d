// The nodes and pods, each as it is and as the plan leaves it.
import { report } from "./report.js";
import { compareNames } from "./words.js";

/** @type {Map<string, Host>} In natural order. */
export const hosts = new Map();
/** @type {Map<string, Pod>} */
export const pods = new Map();

/** @param {Fill} fill */
export const share = ([, requested, allocatable]) => (allocatable > 0 ? requested / allocatable : Math.sign(requested));

/** @param {NodeData | undefined} node @param {string} resource @returns {Fill} */
export const fillOf = (node, resource) => node?.fills.find(([name]) => name === resource) ?? [resource, 0, 0];

/** @param {NodeData | undefined} node */
export const fullest = (node) =>
  (node?.fills ?? []).reduce((most, fill) => (share(fill) > share(most) ? fill : most), fillOf(node, "cpu"));

/** @param {Host} host */
export const resourcesOf = (host) =>
  [...new Set([...host.now?.fills ?? [], ...host.after?.fills ?? []].map(([resource]) => resource))];

/**
 * Of all the nodes together.
 * @param {Host[]} some @param {Moment} moment @param {string} resource
 */
export function totalShare(some, moment, resource) {
  const fills = some.map((host) => fillOf(host[moment], resource));
  return share(fills.reduce((sum, fill) => [resource, sum[1] + fill[1], sum[2] + fill[2]], [resource, 0, 0]));
}

/** @param {NodeData} node */
export const labelsOf = (node) => node.labels.map((at) => report.labels[at] ?? "");

/** @param {PodData} pod */
export const ownerOf = ([, owner]) => report.owners[owner] ?? "";

/** @param {PodData} pod */
export const requestsOf = ([, , requests]) => report.requests[requests] ?? [];

/** @param {Host} host @returns {Mark[]} */
function marksOfState({ now, after }) {
  /** @type {[holds: boolean | undefined, tone: Tone, text: string, planned: boolean][]} */
  const candidates = [
    [now && !now.ready, "bad", "not ready", false],
    [now?.cordoned, "warning", "cordoned", false],
    [!now, "good", "would be added", true],
    [!after, "warning", "would be gone", true],
    [now && !now.cordoned && after?.cordoned, "warning", "would be cordoned", true],
  ];
  return candidates.filter(([holds]) => holds).map(([, tone, text, planned]) => ({ tone, text, planned }));
}

function indexHosts() {
  const gone = new Set(report.gone);
  /** @type {Map<string, Host>} */
  const found = new Map();
  for (const now of report.present.nodes) {
    found.set(now.name, { name: now.name, now, after: gone.has(now.name) ? undefined : now, latest: now, marks: [] });
  }
  for (const after of report.outcome?.nodes ?? []) {
    found.set(after.name, { name: after.name, now: found.get(after.name)?.now, after, latest: after, marks: [] });
  }
  for (const host of [...found.values()].sort((a, b) => compareNames(a.name, b.name))) {
    hosts.set(host.name, { ...host, marks: marksOfState(host) });
  }
  for (const [name, tone, text] of report.marks) {
    hosts.get(name)?.marks.push({ tone, text, planned: report.kind !== "report" });
  }
}

/** @param {PodData[]} some @param {Moment} moment @param {string} nodeName */
function locate(some, moment, nodeName) {
  for (const data of some) {
    const pod = pods.get(data[0]) ?? { data };
    pod.data = data;
    pod[moment] = nodeName;
    if (data[3] && !pod.terminatingFrom) pod.terminatingFrom = moment;
    pods.set(data[0], pod);
  }
}

export function indexCluster() {
  indexHosts();
  for (const { name, now, after } of hosts.values()) {
    locate(now?.pods ?? [], "now", name);
    locate(after?.pods ?? [], "after", name);
  }
  locate(report.present.waiting, "now", "");
  locate((report.outcome ?? report.present).waiting, "after", "");
}
