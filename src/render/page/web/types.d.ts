// What report.c and states.c write, and what cluster.js makes of it. An empty string stands for nothing.

type Tone = "note" | "good" | "warning" | "bad";
type Content = Node | string;

interface Grid {
  columns: string[];
  rows: string[][];
}

interface Table extends Grid {
  title: string;
  tone: Tone;
  ranked: boolean;
}

type Passage = Grid | { heading: string } | { line: string; tone: Tone };

type Fill = [resource: string, requested: number, allocatable: number];

/** `owner` and `requests` are positions in the report's lists of those. */
type PodData = [name: string, owner: number, requests: number, terminating?: true];

interface NodeData {
  name: string;
  zone: string;
  cordoned: boolean;
  ready: boolean;
  fills: Fill[];
  /** Positions in the report's labels. */
  labels: number[];
  taints: string[];
  pods: PodData[];
}

interface State {
  nodes: NodeData[];
  waiting: PodData[];
}

interface PageReport {
  title: string;
  kind: "report" | "plan" | "simulation";
  warnings: string[];
  verdict: [tone: Tone, text: string][];
  steps: [action: string, subject: string, reason: string][];
  figures: [name: string, now: string, after: string][];
  passages: Passage[];
  accounts: { pods: string[]; passages: Passage[] }[];
  marks: [node: string, tone: Tone, text: string][];
  tables: Table[];
  labels: string[];
  owners: string[];
  requests: [resource: string, amount: number][][];
  present: State;
  /** It has only the nodes that are new or differ. */
  outcome?: State;
  gone: string[];
}

interface Mark {
  tone: Tone;
  text: string;
  /** It tells of the plan, and not of the cluster as it is. */
  planned: boolean;
}

/** A node. `now` is missing if it is new, and `after` if it goes. If nothing changes they are one object. */
interface Host {
  name: string;
  now?: NodeData;
  after?: NodeData;
  /** `after`, or else `now`. */
  latest: NodeData;
  marks: Mark[];
}

/** `now` and `after` name its node. They are empty while it is pending, and missing while it does not exist. */
interface Pod {
  /** As the plan leaves it. */
  data: PodData;
  now?: string;
  after?: string;
  terminatingFrom?: Moment;
}

type Moment = "now" | "after";

/** Whether some texts, taken together, have all that was searched for. */
type Matcher = (texts: string[]) => boolean;
