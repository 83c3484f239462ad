// The ranks over time.
import { startDrawing } from "sonde/canvas.js";
import { choice, h, note } from "sonde/dom.js";
import { bytes, count, largest, percent, period } from "sonde/figures.js";
import { closer, rankAxis, rankNames, shadeLegend, shades, spread, wider } from "sonde/shades.js";
import { evenAxis, KEYS_HINT, steer } from "sonde/squares.js";
import * as state from "sonde/state.js";
import { paintTimeAxis } from "sonde/timelines.js";

/** @import {Heat, Row} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */

const MOST_STRIPES = 128;
const AXIS_HEIGHT = 22;

/** @type {Record<string, {title: string, write: (value: number) => string, leastTop: number}>} */
const MEASURES = {
  mpi_percent: { title: "In MPI", write: percent, leastTop: 100 },
  computing_percent: { title: "Computing", write: percent, leastTop: 100 },
  cpu_percent: { title: "CPU", write: percent, leastTop: 100 },
  memory_mib: { title: "Memory", write: (mib) => bytes(mib * 2 ** 20), leastTop: 1 },
};

/**
 * For each stripe of one bin, the rows that it shows and their mean. A mean would hide one slow rank among thousands, so
 * a row that stands out from all the others takes its stripe.
 * @param {Heat} heat @param {number} bin @param {{start: number, end: number}} rows @param {number} size  rows in a stripe @param {number} top
 */
function makeStripes(heat, bin, rows, size, top) {
  const all = spread(heat, bin, rows.start, rows.end);
  return Array.from({ length: Math.ceil((rows.end - rows.start) / size) }, (_, stripe) => {
    const start = rows.start + stripe * size;
    const end = Math.min(rows.end, start + size);
    let shown = { start, end, value: spread(heat, bin, start, end).mean };
    let furthest = Math.max(4 * all.deviation, top / 10);
    for (let row = start; row < end; row++) {
      const value = heat.values[row * heat.bins + bin] ?? all.mean;
      if (Math.abs(value - all.mean) <= furthest || Number.isNaN(value)) continue;
      furthest = Math.abs(value - all.mean);
      shown = { start: row, end: row + 1, value };
    }
    return shown;
  });
}

/** The map that is chosen, and the rows of it that are in sight. @param {Record<string, Heat>} maps */
function chosenMap(maps) {
  const keys = Object.keys(MEASURES).filter((key) => key === "cpu_percent" || maps[key].values.some(Boolean));
  const key = state.oneOf("heat", keys);
  const all = maps[key].values.length / maps[key].bins;
  return { keys, key, heat: maps[key], rows: state.span("ranks", all) ?? { start: 0, end: all } };
}

/** The rows of a table whose ranks are in sight. @param {Job} job @param {Row[]} ranks */
export function zoomedRanks({ run }, ranks) {
  if (!run.heat || !state.get("ranks")) return ranks;
  const { heat, rows } = chosenMap(run.heat);
  const shown = new Set(run.rank_numbers.slice(rows.start * heat.group, rows.end * heat.group));
  return ranks.filter(({ rank }) => shown.has(rank));
}

/** @param {HTMLElement} panel @param {Job} job @param {Record<string, Heat>} maps */
export function drawHeat(panel, job, maps) {
  const { keys, key, heat, rows } = chosenMap(maps);
  const { title, write, leastTop } = MEASURES[key];
  const { values, bins, group } = heat;
  const numbers = job.run.rank_numbers;
  const rankAt = (/** @type {number} */ at) => numbers[at];
  const rowCount = rows.end - rows.start;
  const size = Math.ceil(rowCount / MOST_STRIPES);
  const top = job.once(`top ${key}`, () => Math.max(leastTop, largest(values)));
  const placeOf = (/** @type {number} */ row) => Math.min(numbers.length, row * group);
  const { edges_s, start, end } = job.axis(bins);
  const shownBins = evenAxis(start, end, 1).values;
  const stripes = job.once(`stripes ${key} ${state.get("ranks")}`, () =>
    shownBins.map((bin) => makeStripes(heat, bin, rows, size, top)),
  );
  const columns = {
    values: shownBins,
    edges: edges_s
      .slice(start, end + 1)
      .map((edge_s) => (edge_s - edges_s[start]) / (edges_s[end] - edges_s[start])),
  };

  const height = Math.min(3 * MOST_STRIPES, 28 * rowCount);
  const label = `${title}, by rank and time. ${KEYS_HINT}`;
  const canvas = h("canvas", { id: "heat", tabindex: 0, role: "application", "aria-label": label });
  const stripeAxis = evenAxis(placeOf(rows.start), placeOf(rows.end), size * group);
  const { cursor, readout } = steer(canvas, {
    key: "cell",
    rows: stripeAxis,
    columns,
    height,
    describe: (stripe, column) => {
      const bin = start + column;
      const shown = stripes[column][stripe];
      const when = period(edges_s[bin], edges_s[bin + 1]);
      return [
        rankNames(rankAt, placeOf(shown.start), placeOf(shown.end)),
        when,
        `${title} ${write(shown.value)}`,
      ];
    },
    zoomIn: ({ y }, [stripe, column]) => {
      if (rowCount <= 32) return {};
      const shown = stripes[column][stripe];
      if (size === 1 || shown.end - shown.start > 1) return { ranks: closer(rows, y) };
      // It stands out, so it is what the reader has come for.
      return {
        ranks: closer(rows, (shown.start - rows.start) / rowCount, 0),
        cell: `${placeOf(shown.start)}-${start + column}`,
      };
    },
    zoomOut: { ranks: wider(rows, values.length / bins) },
    zoomAll: { ranks: "" },
  });
  const axis = rankAxis(rankAt, placeOf(rows.start), placeOf(rows.end), "top");
  axis.style.height = `${height}px`;
  panel.append(
    h(
      "div",
      { class: "toolbar" },
      choice(
        "heat",
        keys.map((each) => [each, MEASURES[each].title]),
        key,
        (each) => state.go({ heat: each }),
      ),
      rowCount < values.length / bins &&
        h("button", { click: () => state.go({ ranks: "" }) }, "Show all ranks"),
      shadeLegend(write(0), write(top)),
    ),
    h("div", { class: "chart" }, axis, h("div", { class: "plot" }, canvas, cursor), readout),
    note(
      size * group === 1 && "Each row is a rank. ",
      group > 1 && `The page holds only the means of ${count(group)} neighbours. `,
      size > 1 &&
        `Each row is the mean of ${count(size * group)} ranks, unless one stands out. Click to see more. `,
      bins < job.bins && bins === 1 && "In a merged file, this is known only for the whole run.",
    ),
  );

  const drawing = startDrawing(canvas, height + AXIS_HEIGHT);
  const { pen, width } = drawing;
  const shade = shades(drawing.colour);
  const xOf = (/** @type {number} */ bin) => Math.round(columns.edges[bin - start] * width);
  const yOf = (/** @type {number} */ stripe) => Math.round(stripeAxis.edges[stripe] * height);
  const gap = Number(rowCount <= 32);
  for (let bin = start; bin < end; bin++)
    stripes[bin - start].forEach(({ value }, stripe) => {
      if (Number.isNaN(value)) return;
      pen.fillStyle = shade(value / top);
      pen.fillRect(xOf(bin), yOf(stripe), xOf(bin + 1) - xOf(bin), yOf(stripe + 1) - yOf(stripe) - gap);
    });
  paintTimeAxis(drawing, edges_s[start], edges_s[end], height + 6);
}
