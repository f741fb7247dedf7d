// Pods as the rows of a table.
import { ownerOf, requestsOf } from "./cluster.js";
import { drawRows } from "./tables.js";
import { amount, compareNames } from "./words.js";

const RESOURCE_COLUMNS = 4; // any more share one

/** @param {string | undefined} nodeName */
export const whereabouts = (nodeName) => (nodeName === undefined ? "does not exist" : nodeName || "pending");

/**
 * What the plan does to it, in a few words.
 * @param {Pod} pod
 */
export function fateOf({ now, after, terminatingFrom }) {
  if (terminatingFrom === "after") return "would be terminating";
  if (now === after && terminatingFrom) return "terminating";
  if (now === after) return now ? "" : "pending";
  if (after === undefined) return "would be gone";
  if (after === "") return "would be pending";
  return now ? `would move from ${now} to ${after}` : `would start on ${after}`;
}

/** @param {string} title @param {Pod[]} some @param {boolean} withNodes @param {number} [first] */
export function drawPods(title, some, withNodes, first) {
  const resources = [...new Set(some.flatMap(({ data }) => requestsOf(data).map(([resource]) => resource)))];
  const own = [...new Set(["cpu", "memory", ...resources.sort(compareNames)])].slice(0, RESOURCE_COLUMNS);
  const rows = some.map((pod) => {
    const requests = requestsOf(pod.data);
    const asked = own.map((column) => requests.find(([resource]) => resource === column));
    const others = requests.filter(([resource]) => !own.includes(resource));
    return [pod.data[0], ownerOf(pod.data), withNodes ? pod.now ?? "" : "", fateOf(pod),
      ...asked.map((request) => (request ? amount(...request) : "")),
      others.map((request) => `${request[0]} ${amount(...request)}`).join(", ")];
  });
  return drawRows(title, ["Pod", "Workload", "Node", "Note", ...own, "Also asks for"], rows, first);
}
