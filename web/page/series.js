// A table's rows for the chosen stretch. Its steps are added up by the roles of its columns, as
// src/analysis/query/query.c does for the text, and nothing here knows what a table means.
import { duration, largest, sum } from "sonde/figures.js";

/** @import {Role, Row, Series, Table} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */

const WHOLE_NUMBERS = ["integer", "count", "bytes"];

/** By the first step of an entry, how much of its time is in the stretch. @param {Job} job @param {number} grain */
function coverage({ steps, stepEdges_s: edges_s, stretch }, grain) {
  const shares = new Float64Array(steps);
  for (let first = 0; first < steps; first += grain) {
    const last = Math.min(steps, first + grain);
    const inside_s = edges_s[Math.min(last, stretch.end)] - edges_s[Math.max(first, stretch.start)];
    shares[first] = Math.max(0, inside_s / (edges_s[last] - edges_s[first]));
  }
  return shares;
}

/**
 * By cell and then by row, NaN where unknown; and which rows have anything in the stretch.
 * @param {Job} job @param {Series} series @param {number} rowCount
 */
export function addUp(job, series, rowCount) {
  const shares = coverage(job, series.grain);
  const isPresent = new Uint8Array(rowCount);
  series.rows.forEach((row, entry) => (isPresent[row] ||= Number(shares[series.steps[entry]] > 0)));
  /** @type {Float64Array[]} */
  const cells = [];
  for (const { cell, unit, is_peak, values } of series.measures) {
    const sums = (cells[cell] = new Float64Array(rowCount).fill(is_peak ? NaN : 0));
    for (let entry = 0; entry < values.length; entry++) {
      const [row, share, value] = [series.rows[entry], shares[series.steps[entry]], values[entry]];
      if (!share || value === null) continue;
      if (!is_peak) sums[row] += value * unit * share;
      else if (!(sums[row] > value * unit)) sums[row] = value * unit;
    }
  }
  const byStack = series.nodes && job.tree.addUp(job.weights(), series.nodes, rowCount);
  byStack?.total.forEach((time_s, row) => (isPresent[row] ||= Number(time_s > 0)));
  for (const { role, cell, limit } of series.roles) {
    if (byStack && (role === "self" || role === "total")) cells[cell] = byStack[role];
    if (role === "sum")
      cells[cell] = (cells[cell] ?? new Float64Array(rowCount)).map((value, row) =>
        Math.max(0, limit ? Math.min(value, cells[limit]?.[row] ?? 0) : value),
      );
  }
  return { cells, isPresent };
}

/**
 * Gives a column's figure by the number of a row.
 * @param {Job} job @param {Row[]} rows @param {Series} series @param {Float64Array[]} cells @param {Role} column
 * @returns {(row: number) => number}
 */
function figureOf(job, rows, series, cells, { role, type, cell, dividend, divisor }) {
  if (role !== "ratio" && role !== "share") return (row) => cells[cell]?.[row];
  // It divides first, since 100 * x / x may be a little over 100.
  const ratio = (/** @type {number} */ row, /** @type {number} */ below) =>
    (type === "percent" ? 100 : 1) * ((cells[dividend]?.[row] ?? 0) / below);
  if (role === "ratio") {
    const whole = series.nodes ? job.cpu_s : sum(job.within(series.wholes));
    return (row) => ratio(row, divisor ? cells[divisor]?.[row] : whole);
  }
  const group = series.roles.find((each) => each.cell === divisor)?.key ?? "";
  const sums = new Map();
  rows.forEach((row, i) => sums.set(row[group], (sums.get(row[group]) ?? 0) + cells[dividend]?.[i]));
  return (row) => ratio(row, sums.get(rows[row][group]));
}

/** A figure that is unknown for the whole run is unknown for any stretch. @param {Job} job @param {Row[]} wholes @param {Series} series */
function seriesRows(job, wholes, series) {
  const { cells, isPresent } = addUp(job, series, wholes.length);
  const numbers = wholes.flatMap((_, row) => (isPresent[row] ? row : []));
  const [first, second] = series.order.map((cell) => cells[cell]);
  if (first) numbers.sort((a, b) => first[b] - first[a] || (second ? second[b] - second[a] : 0));
  /** @type {Row[]} */
  const rows = numbers.map((row) => ({ whole: wholes[row], ordinal: row }));
  for (const column of series.roles.filter(({ key }) => key in wholes[0])) {
    const { key, role, type } = column;
    const figure = figureOf(job, wholes, series, cells, column);
    rows.forEach((row, i) => {
      const value = role === "name" || row.whole[key] === null ? NaN : figure(numbers[i]);
      if (Number.isFinite(value)) row[key] = WHOLE_NUMBERS.includes(type) ? Math.round(value) : value;
      else row[key] = role === "name" ? row.whole[key] : null;
    });
  }
  return rows;
}

/** Those of the stretch's fullest bin that has any. @param {Job} job @param {Row[]} peaks */
function peakRows(job, peaks) {
  const { start, end } = job.axis(job.bins);
  const inside = peaks.filter(({ step }) => step >= start && step < end);
  const sizes = inside.map(({ step }) => job.run.timelines.memory_bytes[step]);
  const fullest = sizes.lastIndexOf(largest(sizes));
  return inside.filter(({ step }) => step === inside[fullest].step);
}

/** Null if the page has only the rows of the whole run. @param {Job} job @param {Table} table @returns {Row[] | null} */
export function narrowedRows(job, { rows, series, moments, peaks }) {
  if (peaks) return peakRows(job, peaks);
  if (series) return seriesRows(job, rows, series);
  if (!moments) return null;
  return job.stretch.end === job.steps ? rows : moments.filter(({ step }) => step === job.stretch.end - 1);
}

/** What the reader must know of those sums, if anything. @param {Job} job @param {Series} series */
export function seriesCaveat(job, { caveat, grain, vaguest_us }) {
  const { start, end } = job.stretch;
  const isCut = coverage(job, grain).some((share) => share > 0 && share < 1);
  const vague_s = Math.max(
    vaguest_us[start] / 1e6,
    (vaguest_us[end] ?? 0) / 1e6,
    isCut ? (grain * job.stepEdges_s[job.steps]) / job.steps : 0,
  );
  const estimate = `Some figures are known only to within ${duration(vague_s)}, and are spread evenly over that time.`;
  return [caveat, vague_s > 0 && estimate].filter(Boolean).join(" ");
}
