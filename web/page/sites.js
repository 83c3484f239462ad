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
  const weights = new Float64Array(all.length);
  for (let mark = 0; isNarrowed && mark < sites.length; mark++)
    if (steps[mark] + grain > stretch.start && steps[mark] < stretch.end)
      weights[sites[mark]] += 2 ** (levels[mark] / 4);
  /** @type {number[][]} */
  const byRow = [];
  all.forEach(({ row }, i) => {
    const isAlone = all[i - 1]?.row !== row && all[i + 1]?.row !== row;
    if (weights[i] || isAlone || !isNarrowed) (byRow[row] ??= []).push(i);
  });
  return byRow.map((list) => list.sort((a, b) => weights[b] - weights[a]).map((i) => all[i]));
}

/** Those of the stretch, each given its `ordinal` in the whole run's table and its `sites`. @param {Job} job @param {Table} table @returns {Row[]} */
export function sitedRows(job, table) {
  const rows = job.rows(table.name);
  if (!table.related && !table.columns.some(({ type }) => type === "sites")) return rows;
  return job.once(`sited ${table.name}`, () => {
    const nodes = table.series?.nodes;
    const byRow = nodes ? sitesOfStacks(job, nodes) : table.sites ? sitesOfFacts(job, table.sites) : [];
    rows.forEach((row, i) => (row.sites = byRow[(row.ordinal ??= i)] ?? []));
    return rows;
  });
}

/** Whether two rows share a site. One that is a site has no others. @param {Row} first @param {Row} second */
function shareSite(first, second) {
  /** @type {Site[][]} */
  const [ours, theirs] = [first, second].map((row) => ("state" in row ? [row] : row.sites));
  return ours.some((a) =>
    theirs.some(
      (b) => a.line === b.line && a.function === b.function && a.state === b.state && a.file === b.file,
    ),
  );
}

/**
 * Gives the link from a row to those of the related table that share a site with it, if there are any.
 * @param {Job} job @param {Table} table @returns {(row: Row) => {href: string, text: string} | undefined}
 */
export function relatedLinker(job, table) {
  const other = job.table(table.related ?? "");
  if (!other) return () => undefined;
  const others = sitedRows(job, other);
  const change = { view: other.tab.toLowerCase(), table: other.name, sort: "", rows: "", search: "" };
  return (row) =>
    others.some((each) => shareSite(row, each))
      ? { href: state.link({ ...change, with: row.ordinal }), text: other.title }
      : undefined;
}

/** If the reader came by such a link, the row that it was in and the rows that it leads to. @param {Job} job @param {Table} table */
export function relatedRows(job, table) {
  const other = state.get("with") && job.table(table.related ?? "");
  const from = other && sitedRows(job, other).find(({ ordinal }) => ordinal === Number(state.get("with")));
  if (!other || !from) return null;
  return {
    other,
    from,
    rows: sitedRows(job, table).filter((row) => shareSite(row, from)),
  };
}
