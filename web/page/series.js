// Adds up, for the chosen stretch, what src/output/html/series.c wrote.
import { duration, sum } from "sonde/figures.js";

/** @import {Series} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */

/** By the first step of a cell, how much of its time is in the stretch. @param {Job} job @param {number} grain */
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
 * By key and then by row, NaN where unknown; and which rows have anything in the stretch.
 * @param {Job} job @param {Series} series @param {number} rowCount
 */
export function addUp(job, series, rowCount) {
  const shares = coverage(job, series.grain);
  const isPresent = new Uint8Array(rowCount);
  /** @type {Record<string, Float64Array>} */
  const figures = {};
  for (const { key, unit, is_peak, values } of series.measures) {
    const sums = new Float64Array(rowCount).fill(is_peak ? NaN : 0);
    for (let cell = 0; cell < values.length; cell++) {
      const [row, share, value] = [series.rows[cell], shares[series.steps[cell]], values[cell]];
      if (!share || value === null) continue;
      isPresent[row] = 1;
      if (!is_peak) sums[row] += value * unit * share;
      else if (!(sums[row] > value * unit)) sums[row] = value * unit;
    }
    figures[key] = sums.map((value) => Math.max(0, value));
  }
  const whole = sum(job.within(series.wholes));
  for (const { key, dividend, divisor, scale } of series.quotients)
    figures[key] = figures[dividend].map(
      (value, row) => (scale * value) / (divisor ? figures[divisor][row] : whole),
    );
  return { figures, isPresent };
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
