// Tables. One that lacks the width for its columns shows each row as a short list.
import { element, section } from "./dom.js";
import { linked } from "./names.js";
import { paged } from "./paging.js";
import { compareNames, number } from "./words.js";

const FIRST_ROWS = 10;
const ROWS_MEASURED = 2000;
// In characters, as in tables.css.
const SHORT_CELL = 16;
const WRAPPED_CELL = 24;
const CELL_PADDING = 3;
const TABLE_WIDTHS = [40, 60, 85, 120];

/** @param {string[][]} rows @param {number} at */
const longestIn = (rows, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0);

/** @param {Grid} grid */
function layOut({ columns, rows }) {
  const sample = rows.slice(0, ROWS_MEASURED);
  return (rows[0] ?? []).flatMap((_, at) => {
    if (!rows.some((row) => row[at])) return [];
    const name = columns[at] ?? "";
    return [{ at, name, width: Math.min(Math.max(longestIn(sample, at), name.length), WRAPPED_CELL) }];
  });
}

/** @param {"th" | "td"} tag @param {string} text */
const drawCell = (tag, text) =>
  element(tag, text.length > SHORT_CELL ? "long" : "short", text ? element("div", "", linked(text)) : []);

/** @param {string} key @param {Grid} grid @param {number} first how many rows to show at first */
export function drawGrid(key, grid, first = FIRST_ROWS) {
  const columns = layOut(grid);
  const width = columns.reduce((sum, column) => sum + column.width + CELL_PADDING, 0);
  const names = columns.map(({ name }) => drawCell("th", name));
  const head = grid.columns.length > 0 ? [element("thead", "", element("tr", "", names))] : [];
  const body = element("tbody", "");
  const more = paged(key, body, grid.rows, first, (row) => element("tr", "", columns.map(({ at, name }) => {
    const cell = drawCell("td", row[at] ?? "");
    if (name) cell.dataset.column = name;
    return cell;
  })));
  const needs = TABLE_WIDTHS.find((most) => width <= most) ?? "more";
  return [element("div", "frame", element("table", `needs-${needs}`, head, body)), ...more];
}

/** @param {Table} table */
export function sortTable(table) {
  if (table.ranked) return;
  table.rows.sort(([a = "", a2 = ""], [b = "", b2 = ""]) => compareNames(a, b) || compareNames(a2, b2));
}

/**
 * Nothing if there are no rows.
 * @param {Table} table @param {string[][]} rows some of its own @param {number} [first]
 */
export function drawTable(table, rows, first) {
  if (rows.length === 0) return [];
  const total = rows.length < table.rows.length ? ` of ${number(table.rows.length)}` : "";
  const grid = drawGrid(table.title, { columns: table.columns, rows }, first);
  return [section(`listing ${table.tone}`, table.title, `${number(rows.length)}${total}`, grid)];
}

/** @param {string} title @param {string[]} columns @param {string[][]} rows @param {number} [first] */
export const drawRows = (title, columns, rows, first) =>
  drawTable({ title, tone: "note", ranked: true, columns, rows }, rows, first);
