// A table that can be sorted and searched.
import { h, note } from "sonde/dom.js";
import { count, fileName, largest, place, sum, writers } from "sonde/figures.js";
import { matchesSearch, searched } from "sonde/frame.js";
import { shorten, shortenApart } from "sonde/names.js";
import * as state from "sonde/state.js";

/** @import {Column, Row, Site} from "sonde/data.js" */
/** @typedef {(path: string | null, line?: number | null) => string | undefined} Linker */
/** @typedef {(row: Row) => {href: string, text: string} | undefined} Relater */

const USUAL_ROWS = 50;
const MORE_ROWS = 200;
const SHOWN_SITES = 2;
const SITE_LETTERS = 32;
const LEAST_NAMES = 60; // letters, of all the functions in a row

/** Integers whose digits are not grouped. */
const IDENTIFIERS = ["pid", "parent_pid", "tid", "rank", "slowest_rank", "max_rank", "task"];

/** @param {Column} column */
const isNumeric = (column) => column.type in writers;

/** @param {Column} column */
const isPath = ({ type }) => type === "place" || type === "path";

/** @param {Site} site @param {number} letters  of a function's name */
function siteText({ state: doing, function: name, file, line }, letters) {
  return (
    (doing && doing !== "running" ? `${doing}: ` : "") + (file ? place(file, line) : shorten(name, letters))
  );
}

/** Where a narrow screen has no columns, these come first in a row. @param {Column} column */
const isNaming = (column) =>
  isNumeric(column) ? ["rank", "pid", "tid", "task"].includes(column.key) : column.key !== "source";

/** @param {Column} column @param {Row} row @returns {string} */
function textOf({ key, type }, row) {
  const value = row[key];
  if (type === "integer" && !IDENTIFIERS.includes(key)) return count(value);
  if (type in writers) return (key.startsWith("change") && value > 0 ? "+" : "") + writers[type](value);
  if (value === null || value === undefined) return "";
  if (type === "place") return place(value, row[key.replace("file", "line")]);
  if (type === "sites") return value.map((/** @type {Site} */ site) => siteText(site, Infinity)).join(", ");
  if (type === "path") return fileName(value);
  if (type === "command") return value.join(" ");
  if (type === "flag") return value ? "yes" : "no";
  return type === "depth" ? row.name : value;
}

/** The heaviest, each with its link. @param {Site[]} sites @param {Linker} [linker] */
function siteLinks(sites, linker) {
  const links = sites.slice(0, SHOWN_SITES).map((site) => {
    const href = linker?.(site.file, site.line);
    return h(href ? "a" : "span", { href }, siteText(site, SITE_LETTERS));
  });
  return sites.length > SHOWN_SITES ? [...links, h("small", {}, "…")] : links;
}

/** @param {Column} column @param {Row} row @param {number} fullBar  0 for no bar @param {Map<string, string>} names  the short forms @param {Linker} [linker] */
function cell(column, row, fullBar, names, linker) {
  const { key, type } = column;
  const text = textOf(column, row);
  const naming = isNaming(column) ? " naming" : "";
  if (isNumeric(column)) {
    const hasBar = fullBar > 0 && row[key] > 0;
    const style = hasBar ? `--share: ${Math.min(100, (100 * row[key]) / fullBar)}%` : undefined;
    const marks = `number${hasBar ? " bar" : ""}${text === "n/a" ? " unknown" : naming}`;
    return h("td", { class: marks, style, "data-title": titleOf(column).replace(/ %$/, "") }, text);
  }
  if (type === "sites")
    return h("td", { class: "place sites naming", title: text }, ...siteLinks(row.sites, linker));
  const leadsToSource = ["place", "function", "depth"].includes(type) || key === "source";
  const [site] = row.sites ?? [];
  const siteLink = () => (site && type !== "place" ? linker?.(site.file, site.line) : undefined);
  const href = leadsToSource && text ? (linker?.(row.file, row.line) ?? siteLink()) : undefined;
  const title = isPath(column) ? (row[key] ?? "") : text;
  const style = type === "depth" && !state.get("sort") ? `padding-left: ${0.6 + row.depth}em` : undefined;
  const shown = type === "function" ? names.get(text) : text;
  const content = href ? h("a", { href, tabindex: -1 }, shown) : shown;
  return h(
    "td",
    { class: (key === "source" ? key : type) + naming, title, style, "data-title": titleOf(column) },
    type === "long-path" && text ? h("bdi", {}, text) : content,
  );
}

/** The first click puts the largest figures first, or names in order. @param {Column} column */
function sortingHeader(column) {
  const { key } = column;
  const order = { [key]: "ascending", [`-${key}`]: "descending" }[state.get("sort")];
  const descends = order ? order === "ascending" : isNumeric(column);
  const click = () => state.go({ sort: descends ? `-${key}` : key });
  const button = h("button", { id: `sort-${key}`, click }, titleOf(column));
  return h("th", { class: isNumeric(column) ? "number" : undefined, "aria-sort": order }, button);
}

/** The cells have their units. @param {Column} column */
function titleOf({ key, title, type }) {
  if (key === "for_s") return "how long"; // another column says what the thread waits "for"
  const words =
    title === key && type !== "count" ? key.replace(/_(s|bytes|percent)$/, "").replaceAll("_", " ") : title;
  return type === "percent" ? `${words} %` : words.replace(/ s$/, "");
}

/** @param {Column[]} columns @param {Row[]} rows */
function sorted(columns, rows) {
  const sign = state.get("sort").startsWith("-") ? -1 : 1;
  const column = columns.find(({ key }) => key === state.get("sort").replace(/^-/, ""));
  if (!column) return rows;
  const keyed = rows.map((row) => ({
    row,
    key: isNumeric(column) ? (row[column.key] ?? -Infinity) : textOf(column, row),
  }));
  // Line 9 comes before line 10.
  const { compare } = new Intl.Collator("en", { numeric: true });
  return keyed
    .sort((a, b) => sign * (isNumeric(column) ? a.key - b.key || 0 : compare(a.key, b.key)))
    .map(({ row }) => row);
}

/** Those that have a value in some row. @param {Column[]} columns @param {Row[]} rows */
function usedColumns(columns, rows) {
  return columns.filter(({ key }) =>
    rows.some((row) => row[key] !== null && row[key] !== undefined && row[key].length !== 0),
  );
}

/** Functions get about what the other columns leave, at 7 pixels for a letter. @param {Column[]} columns @param {Row[]} rows */
function shortNames(columns, rows) {
  const lists = columns
    .filter(({ type }) => type === "function")
    .map((column) => rows.map((row) => textOf(column, row)));
  const letters = Math.max(
    LEAST_NAMES,
    (Math.min(innerWidth, 1440) - 120 * (columns.length - lists.length)) / 7,
  );
  const short = lists
    .map((list) => largest(list.map(({ length }) => length)))
    .filter((length) => length < letters / lists.length);
  return shortenApart(lists.flat(), Math.floor((letters - sum(short)) / (lists.length - short.length)));
}

/** @param {Column[]} columns @param {Row[]} rows @param {(column: Column) => Node} header @param {Linker} [linker] @param {Relater} [relater] */
function grid(columns, rows, header, linker, relater) {
  const names = shortNames(columns, rows);
  const related = rows.map((row) => relater?.(row));
  const hasRelated = related.some(Boolean);
  const barred = columns.find(({ key }) =>
    /^(self_percent|percent|mpi_percent|time_s|total_s|running_s|cpu_s)$/.test(key),
  );
  const fullBar = barred?.type === "percent" ? 100 : largest(rows.map((row) => row[barred?.key ?? ""] ?? 0));
  const body = rows.map((row, i) =>
    h(
      "tr",
      { class: row.verdict },
      ...columns.map((column) => cell(column, row, column === barred ? fullBar : 0, names, linker)),
      hasRelated &&
        h("td", { class: "related" }, related[i] && h("a", { href: related[i].href }, related[i].text)),
    ),
  );
  // The links of a row's name, place and source all lead to one line, so the Tab key stops at only one of them.
  for (const row of body)
    (row.querySelector(".place a") ?? row.querySelector("a"))?.removeAttribute("tabindex");
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, ...columns.map(header), hasRelated && h("th"))),
    h("tbody", {}, ...body),
  );
  return h("div", { class: "scroller" }, table);
}

/** Some rows as they are. @param {Column[]} columns @param {Row[]} rows @param {Linker} [linker] @param {Relater} [relater] */
export function plainTable(columns, rows, linker, relater) {
  const header = (/** @type {Column} */ column) =>
    h("th", { class: isNumeric(column) ? "number" : undefined }, titleOf(column));
  return grid(usedColumns(columns, rows), rows, header, linker, relater);
}

/** By the words and identifiers that they show, and by whole paths. @param {Column[]} columns @param {Row[]} rows */
export function rowsFound(columns, rows) {
  if (!searched()) return rows;
  const naming = columns.filter((column) => !isNumeric(column) || IDENTIFIERS.includes(column.key));
  /** @param {Column} column @param {Row} row */
  const matches = (column, row) =>
    matchesSearch(textOf(column, row)) || (isPath(column) && matchesSearch(row[column.key] ?? ""));
  return rows.filter((row) => naming.some((column) => matches(column, row)));
}

/** @param {boolean} isNarrowed */
export function noRowsNote(isNarrowed) {
  if (searched()) return note("No row matches the search.");
  return note(isNarrowed ? "Nothing in this stretch of time." : "The run has no samples.");
}

/** @param {Column[]} allColumns @param {Row[]} allRows @param {Linker} [linker] @param {Relater} [relater] */
export function fullTable(allColumns, allRows, linker, relater) {
  const columns = usedColumns(allColumns, allRows);
  const rows = sorted(columns, rowsFound(columns, allRows));
  if (!rows.length) return noRowsNote(true);
  const limit = Math.max(USUAL_ROWS, Math.floor(Number(state.get("rows"))) || 0);
  const more = h(
    "button",
    { id: "more", click: () => state.amend({ rows: limit + MORE_ROWS }) },
    "Show more",
  );
  return h(
    "div",
    {},
    grid(columns, rows.slice(0, limit), sortingHeader, linker, relater),
    rows.length > limit && note(`${count(limit)} of ${count(rows.length)} rows. `, more),
  );
}

/** Says so if the page has only a part of a table. @param {import("sonde/data.js").Table} table @param {string} command */
export function cutNote({ rows, row_count }, command) {
  const text = `The page holds the ${count(rows.length)} largest of ${count(row_count)} rows. All are in `;
  return row_count > rows.length && note(text, h("code", {}, command), ".");
}
