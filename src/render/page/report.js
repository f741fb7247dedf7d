// Draws the report that html.c embeds. Data reaches the page only as text nodes, never as markup.
"use strict";

const MOST_CARDS = 48; // more nodes than this are drawn as tiles
const FIRST_ROWS = 25;
const MORE_ROWS = 500;
const LONG_CELL = 60;
const HIGH_SHARE = 0.9;
const TONES = ["note", "good", "warning", "bad"];

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const nodeByName = new Map(report.nodes.map((node) => [node.name, node]));
const search = byId("search");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(child);
  return made;
}

// Control characters, and those that reorder the text around them, are spelled out.
function visible(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const share = ([, used, total]) => (total > 0 ? used / total : Math.sign(used));
const percent = (fill) => `${fill[0]} ${Math.round(100 * share(fill))}%`;

function amounts([resource, used, total]) {
  const [unit, suffix] = resource === "cpu" ? [1000, ""] : resource === "memory" ? [2 ** 30, " Gi"] : [1, ""];
  return `${number(used / unit)} / ${number(total / unit)}${suffix}`;
}

function prepareNodes() {
  const labels = report.labels.map(([key, value]) => `${key}=${value}`);
  for (const node of report.nodes) {
    node.facts = [...node.taints.map((taint) => `taint ${taint}`), ...node.labels.map((at) => labels[at])];
    node.marks = [];
    if (!node.ready) node.marks.push({ tone: "bad", text: "not ready" });
    if (node.cordoned) node.marks.push({ tone: "warning", text: "cordoned" });
  }
  for (const [name, tone, text] of report.marks) nodeByName.get(name)?.marks.push({ tone, text });
  for (const node of report.nodes) {
    node.tone = TONES.findLast((tone) => node.marks.some((mark) => mark.tone === tone)) ?? "";
  }
}

// Searching. Every term must be found; one in double quotes must be a whole cell, name or label.

const haystack = (texts) => `\n${texts.join("\n")}\n`.toLowerCase();

function terms(query) {
  return [...query.toLowerCase().matchAll(/"((?:[^"\\]|\\.)*)"|[^\s"]+/gs)].map(([word, quoted]) =>
    quoted === undefined ? word : `\n${quoted.replace(/\\(.)/gs, "$1")}\n`);
}

function matchingRows(table, wanted) {
  if (!wanted.length) return table.rows;
  table.haystacks ??= table.rows.map(haystack);
  return table.rows.filter((_, at) => wanted.every((term) => table.haystacks[at].includes(term)));
}

// The nodes that match, and those that the matching rows name.
function matchingNodes(wanted, rowsByTable) {
  if (!wanted.length) return report.nodes;
  const named = new Set();
  for (const rows of rowsByTable) {
    for (const row of rows) for (const cell of row) if (nodeByName.has(cell)) named.add(cell);
  }
  return report.nodes.filter((node) => {
    node.haystack ??= haystack([node.name, node.zone, ...node.facts, ...node.marks.map((mark) => mark.text)]);
    node.matches = wanted.every((term) => node.haystack.includes(term));
    return node.matches || named.has(node.name);
  });
}

// Nodes.

function nodeButton(node, className, ...children) {
  const button = element("button", className, ...children);
  button.dataset.node = node.name;
  return button;
}

function filled(made, part) {
  made.style.setProperty("--share", `${100 * Math.min(part, 1)}%`);
  made.classList.toggle("high", part >= HIGH_SHARE);
  return made;
}

function card(node, inFull) {
  const fills = node.fills.flatMap((fill) => [
    element("span", "", visible(fill[0])),
    filled(element("span", "bar"), share(fill)),
    element("span", "", amounts(fill)),
  ]);
  return element("div", `card ${node.tone}`,
    nodeButton(node, "", visible(node.name)),
    node.marks.map((mark) => element("span", `mark ${mark.tone}`, visible(mark.text))),
    element("div", "fills", fills),
    inFull ? element("ul", "facts", node.facts.map((fact) => element("li", "", visible(fact)))) : []);
}

// A zone's tiles are one tab stop, and the arrow keys move among them.
function tile(node, position) {
  const button = filled(nodeButton(node, `tile ${node.tone}`), Math.max(...node.fills.map(share)));
  button.title = visible([node.name, ...node.marks.map((mark) => mark.text), ...node.fills.map(percent)].join(", "));
  button.tabIndex = position === 0 ? 0 : -1;
  return button;
}

function zoneHeading(zone, nodes) {
  const sum = (fill, part) => nodes.reduce((total, node) => total + node.fills[fill][part], 0);
  const totals = [0, 1].map((fill) => percent([nodes[0].fills[fill][0], sum(fill, 1), sum(fill, 2)]));
  return element("h2", "", zone ? `Zone ${visible(zone)}` : "No zone",
    element("small", "", ` ${[count(nodes.length, "node"), ...totals].join(" · ")}`));
}

function drawNodes(nodes, alone) {
  const asTiles = nodes.length > MOST_CARDS;
  const zones = new Map(nodes.map((node) => [node.zone, []]));
  for (const node of nodes) zones.get(node.zone).push(node);
  const sections = [...zones.keys()].sort().map((zone) => element("div", "zone",
    zoneHeading(zone, zones.get(zone)),
    asTiles
      ? element("div", "tiles", zones.get(zone).map(tile))
      : element("div", "cards", zones.get(zone).map((node) => card(node, node === alone)))));
  if (asTiles) {
    sections.push(element("p", "legend",
      "Each square is a node, filled as far as its fullest resource. Outlined ones are marked. Choose one to see it."));
  }
  byId("nodes").replaceChildren(...sections);
}

// Tables.

function cell(text) {
  const node = nodeByName.get(text);
  return element("td", text.length > LONG_CELL ? "long" : "", node ? nodeButton(node, "", visible(text)) : visible(text));
}

function tableSection(table, rows) {
  const used = table.columns.map((_, column) => rows.some((row) => row[column]));
  const inUse = (cells) => cells.filter((_, column) => used[column]);
  const body = element("tbody");
  const more = element("button", "more");
  const show = (extra) => {
    const next = rows.slice(body.rows.length, body.rows.length + extra);
    body.append(...next.map((row) => element("tr", "", inUse(row).map(cell))));
    const left = rows.length - body.rows.length;
    more.textContent = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${number(left)}` : `Show ${left} more`;
    more.hidden = left === 0;
  };
  more.addEventListener("click", () => show(MORE_ROWS));
  show(FIRST_ROWS);
  const head = element("thead", "",
    element("tr", "", inUse(table.columns).map((name) => element("th", "", visible(name)))));
  const total = rows === table.rows ? "" : ` of ${number(table.rows.length)}`;
  return element("section", table.tone,
    element("h2", "", visible(table.title), element("small", "", ` ${number(rows.length)}${total}`)),
    element("div", "scroll", element("table", "", head, body)),
    more);
}

function draw() {
  const wanted = terms(search.value);
  const rowsByTable = report.tables.map((table) => matchingRows(table, wanted));
  const nodes = matchingNodes(wanted, rowsByTable);
  const direct = wanted.length ? nodes.filter((node) => node.matches) : [];
  const rowCount = rowsByTable.reduce((total, rows) => total + rows.length, 0);

  drawNodes(nodes, direct.length === 1 ? direct[0] : null);
  byId("tables").replaceChildren(...report.tables.flatMap((table, at) =>
    rowsByTable[at].length ? tableSection(table, rowsByTable[at]) : []));
  byId("matches").textContent = wanted.length ? `${count(nodes.length, "node")}, ${count(rowCount, "row")}` : "";
}

function searchFor(query) {
  search.value = query;
  search.focus();
  draw();
  scrollTo(0, 0);
}

function moveAmongTiles(event) {
  const tiles = [...event.target.parentNode.children];
  const across = tiles.filter((other) => other.offsetTop === tiles[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!step) return;
  event.preventDefault();
  tiles[tiles.indexOf(event.target) + step]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    searchFor("");
  } else if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.target.classList?.contains("tile")) {
    moveAmongTiles(event);
  }
});
document.addEventListener("click", (event) => {
  const name = event.target.dataset?.node;
  if (name !== undefined) searchFor(`"${name.replace(/["\\]/g, "\\$&")}"`);
});
search.addEventListener("input", draw);

document.title = byId("title").textContent = visible(report.title);
byId("summary").textContent = visible(report.summary);
for (const warning of report.warnings) byId("warnings").append(element("li", "", visible(warning)));
prepareNodes();
draw();
