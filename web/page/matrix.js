// Who sends how much to whom.
import { startDrawing } from "sonde/canvas.js";
import { choice, h, note } from "sonde/dom.js";
import { bytes, count, counted, largest } from "sonde/figures.js";
import { addUp, seriesCaveat } from "sonde/series.js";
import { closer, rankAxis, rankNames, shadeLegend, shades, wider } from "sonde/shades.js";
import { evenAxis, KEYS_HINT, steer } from "sonde/squares.js";
import * as state from "sonde/state.js";

/** @import {Matrix} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */
/** @import {Axis} from "sonde/squares.js" */
/** @typedef {{start: number, end: number}} Range */

const MOST_SQUARES = 128;
const AXIS_WIDTH = 56;

/** So that the least traffic still differs from none. */
const LEAST_SHADE = 0.15;

/** @type {[string, string][]} */
const MEASURES = [
  ["bytes", "Bytes"],
  ["messages", "Messages"],
];

/** The traffic of the stretch, if the page has that. @param {Job} job @param {Matrix} matrix @returns {Matrix} */
export function narrowedMatrix(job, matrix) {
  const { timed } = matrix;
  if (!timed?.series) return matrix;
  const { roles } = timed.series;
  const sums = addUp(job, timed.series, timed.cells.length / 4).cells;
  const figures = Object.fromEntries(roles.map(({ key, cell }) => [key, sums[cell]]));
  const cells = timed.cells.slice();
  for (let pair = 0; pair < cells.length / 4; pair++) {
    cells[4 * pair + 2] = figures.bytes[pair];
    cells[4 * pair + 3] = figures.messages[pair];
  }
  return { block: timed.block, cells };
}

/**
 * The page's ranks and those that they send to, each with its place on both axes. A block takes up `block` places.
 * @param {Job} job @param {Matrix} matrix
 */
function arrange({ run }, { cells, block }) {
  const used = new Set(run.rank_numbers.map((rank) => Math.floor(rank / block)));
  for (let at = 0; at < cells.length; at += 4) used.add(cells[at]).add(cells[at + 1]);
  const blocks = [...used].sort((a, b) => a - b);
  const lastBlock = blocks[blocks.length - 1];
  const lastRank = Math.max(lastBlock * block, run.rank_numbers[run.rank_numbers.length - 1]);
  return {
    ranks: (blocks.length - 1) * block + lastRank - lastBlock * block + 1,
    placeOf: new Map(blocks.map((each, i) => [each, i * block])),
    rankAt: (/** @type {number} */ at) => blocks[Math.floor(at / block)] * block + (at % block),
  };
}

/** By square, row after row. @param {Matrix} matrix @param {Map<number, number>} placeOf @param {Range} from @param {Range} to @param {number} size  ranks in a square */
function addUpSquares({ cells }, placeOf, from, to, size) {
  const [rows, side] = [from, to].map(({ start, end }) => Math.ceil((end - start) / size));
  const sums = { bytes: new Float64Array(rows * side), messages: new Float64Array(rows * side) };
  for (let at = 0; at < cells.length; at += 4) {
    const [sender, receiver] = [placeOf.get(cells[at]) ?? -1, placeOf.get(cells[at + 1]) ?? -1];
    if (sender < from.start || sender >= from.end || receiver < to.start || receiver >= to.end) continue;
    const square = Math.floor((sender - from.start) / size) * side + Math.floor((receiver - to.start) / size);
    sums.bytes[square] += cells[at + 2];
    sums.messages[square] += cells[at + 3];
  }
  return sums;
}

/** @param {HTMLCanvasElement} canvas @param {Axis[]} axes @param {(square: number) => number} shareOf  NaN for none */
function paint(canvas, axes, shareOf) {
  const extent = canvas.clientWidth;
  const { pen, colour } = startDrawing(canvas, extent);
  const shade = shades(colour);
  const [ys, xs] = axes.map(({ edges }) => edges.map((edge) => Math.round(edge * extent)));
  const gap = Number(xs.length <= 33);
  pen.fillStyle = colour("well");
  pen.fillRect(0, 0, extent, extent);
  for (let row = 0, square = 0; row + 1 < ys.length; row++)
    for (let column = 0; column + 1 < xs.length; column++, square++) {
      if (Number.isNaN(shareOf(square))) continue;
      pen.fillStyle = shade(Math.max(LEAST_SHADE, shareOf(square)));
      pen.fillRect(xs[column], ys[row], xs[column + 1] - xs[column] - gap, ys[row + 1] - ys[row] - gap);
    }
}

/** @param {HTMLElement} panel @param {Job} job @param {Matrix} whole */
export function drawMatrix(panel, job, whole) {
  const matrix = job.isNarrowed ? job.once("matrix", () => narrowedMatrix(job, whole)) : whole;
  const { block } = matrix;
  const { ranks, placeOf, rankAt } = job.once("axes", () => arrange(job, matrix));
  const [from, to] = ["from", "to"].map((name) => {
    const { start, end } = state.span(name, ranks) ?? { start: 0, end: ranks };
    return { start: start - (start % block), end: Math.min(ranks, Math.ceil(end / block) * block) };
  });
  const shown = Math.max(from.end - from.start, to.end - to.start);
  const size = Math.ceil(shown / block / MOST_SQUARES) * block;
  const [rows, columns] = [from, to].map(({ start, end }) => evenAxis(start, end, size));
  const side = columns.values.length;
  const sums = addUpSquares(matrix, placeOf, from, to, size);
  const key = state.get("traffic") === "messages" ? "messages" : "bytes";
  const write = key === "bytes" ? bytes : count;
  const top = largest(sums[key]);
  const extent = Math.min(4 * MOST_SQUARES, Math.max(320, 48 * side), panel.clientWidth - AXIS_WIDTH);

  const label = `Traffic by sender and receiver. ${KEYS_HINT}`;
  const canvas = h("canvas", { id: "matrix", tabindex: 0, role: "application", "aria-label": label });
  /** @param {Range} range @param {number} i */
  const names = ({ start, end }, i) =>
    rankNames(rankAt, start + i * size, Math.min(end, start + (i + 1) * size));
  const zoomAll = { from: "", to: "" };
  const { cursor, readout } = steer(canvas, {
    key: "pair",
    rows,
    columns,
    height: extent,
    describe: (row, column) => [
      `From ${names(from, row)} to ${names(to, column)}`,
      `${bytes(sums.bytes[row * side + column])} in ${counted(Math.round(sums.messages[row * side + column]), "message")}`,
    ],
    zoomIn: ({ x, y }) => (shown > 32 ? { from: closer(from, y), to: closer(to, x) } : {}),
    zoomOut: { from: wider(from, ranks), to: wider(to, ranks) },
    zoomAll,
  });
  const senders = rankAxis(rankAt, from.start, from.end, "top");
  senders.style.height = `${extent}px`;
  const isWhole = job.isNarrowed && matrix === whole;
  panel.append(
    h(
      "div",
      { class: "toolbar traffic" },
      h("h3", {}, "Who sends to whom", isWhole && h("small", {}, " in the whole run")),
      choice("traffic", MEASURES, key, (traffic) => state.go({ traffic })),
      shown < ranks && h("button", { click: () => state.go(zoomAll) }, "Show all ranks"),
      shadeLegend(write(0), write(top)),
    ),
    h(
      "div",
      { class: "chart", style: `--margin: ${AXIS_WIDTH}px` },
      senders,
      h(
        "div",
        { class: "plot", style: `width: ${extent}px` },
        canvas,
        cursor,
        rankAxis(rankAt, to.start, to.end, "left"),
      ),
      readout,
    ),
    note(
      "Point-to-point messages. Rows send, and columns receive. ",
      size > 1 && `A square adds up ${count(size)} ranks each way. `,
      size > block && "Click to see more. ",
      job.isNarrowed && (whole.timed?.series ? seriesCaveat(job, whole.timed.series) : whole.timed?.lack),
    ),
  );
  paint(canvas, [rows, columns], (square) => (sums.messages[square] ? top && sums[key][square] / top : NaN));
}
