// The lines that a table's rows come from in the chosen stretch, and the rows of two tables that share them.
import * as state from "sonde/state.js";

/** @import {Row, Site, Sites, Table} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */

/** @template T @param {Map<T, number>} weights */
export const heaviestFirst = (weights) => [...weights].sort((a, b) => b[1] - a[1]).map(([key]) => key);

/** @template T @param {Map<T, number>} weights @param {T} key @param {number} weight */
export const vote = (weights, key, weight) => weights.set(key, (weights.get(key) ?? 0) + weight);

/** By row, the user's lines under which it has CPU time. @param {Job} job @param {number[]} rows  by node @returns {Site[][]} */
function sitesOfStacks(job, rows) {
  const own = job.table("own-lines");
  const { total } = job.weights();
  /** @type {Map<any, number>[]} */
  const weights = [];
  own?.series?.nodes?.forEach((line, node) => {
    if (line >= 0 && rows[node] >= 0 && total[node] && rows[job.tree.parent[node]] !== rows[node])
      vote((weights[rows[node]] ??= new Map()), own.rows[line], total[node]);
  });
  return weights.map(heaviestFirst);
}

/** By row. @param {Job} job @param {Sites} sites @returns {Site[][]} */
function sitesOfFacts({ isNarrowed, stretch }, { all, grain, sites, steps, levels }) {
  /** @type {Map<Site, number>[]} */
  const weights = [];
  all.forEach((site, i) => {
    const isAlone = all[i - 1]?.row !== site.row && all[i + 1]?.row !== site.row;
    weights[site.row] ??= new Map();
    if (isAlone || !isNarrowed) vote(weights[site.row], site, 1);
  });
  sites.forEach((site, mark) => {
    if (isNarrowed && steps[mark] + grain > stretch.start && steps[mark] < stretch.end)
      vote(weights[all[site].row], all[site], 2 ** (levels[mark] / 4));
  });
  return weights.map(heaviestFirst);
}

/** Those of the stretch, each with its `number` in the whole run's table and its `sites`. @param {Job} job @param {Table} table @returns {Row[]} */
export function sitedRows(job, table) {
  if (!table.related && !table.columns.some(({ type }) => type === "sites")) return job.rows(table.name);
  return job.once(`sited ${table.name}`, () => {
    const nodes = table.series?.nodes;
    const byRow = nodes ? sitesOfStacks(job, nodes) : table.sites ? sitesOfFacts(job, table.sites) : [];
    return job.rows(table.name).map((row, i) => {
      const number = row.number ?? i;
      return { ...row, number, sites: byRow[number] ?? [] };
    });
  });
}

/** A row that is a site has no others. @param {Row} row @returns {string[]} */
const siteNames = (row) =>
  ("state" in row ? [row] : row.sites).map(
    (/** @type {Site} */ site) => `${site.state} ${site.function} ${site.file} ${site.line}`,
  );

/**
 * Gives the link from a row to those of the related table that share a site with it, if there are any.
 * @param {Job} job @param {Table} table @returns {(row: Row) => {href: string, text: string} | undefined}
 */
export function relatedLinker(job, table) {
  const other = job.table(table.related ?? "");
  if (!other) return () => undefined;
  const names = job.once(`names ${other.name}`, () => new Set(sitedRows(job, other).flatMap(siteNames)));
  const change = { view: other.tab.toLowerCase(), table: other.name, sort: "", rows: "", search: "" };
  return (row) =>
    siteNames(row).some((name) => names.has(name))
      ? { href: state.link({ ...change, with: row.number }), text: other.title }
      : undefined;
}

/** If the reader came by such a link, the row that it was in and the rows that it leads to. @param {Job} job @param {Table} table */
export function relatedRows(job, table) {
  const other = state.get("with") && job.table(table.related ?? "");
  const from = other && sitedRows(job, other).find(({ number }) => number === Number(state.get("with")));
  if (!other || !from) return null;
  const names = new Set(siteNames(from));
  return {
    other,
    from,
    rows: sitedRows(job, table).filter((row) => siteNames(row).some((name) => names.has(name))),
  };
}
