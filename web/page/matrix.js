// Who sends how much to whom.
import { pointerShare, startDrawing } from "sonde/canvas.js";
import { choice, h, hideTip, note, showTip } from "sonde/dom.js";
import { bytes, count, counted, largest } from "sonde/figures.js";
import { closer, rankAxis, rankNames, shadeLegend, shades } from "sonde/shades.js";
import * as state from "sonde/state.js";

/** @import {Matrix} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */
/** @typedef {{start: number, end: number}} Range */

const MOST_SQUARES = 128;

/** So that the least traffic still differs from none. */
const LEAST_SHADE = 0.15;

/** By square, in rows of `side`. @param {Matrix} matrix  @param {Range} from @param {Range} to @param {number} size  blocks in a square */
function addUp({ cells }, from, to, size) {
  const [rows, side] = [from, to].map(({ start, end }) => Math.ceil((end - start) / size));
  const sums = { bytes: new Float64Array(rows * side), messages: new Float64Array(rows * side) };
  const has = (/** @type {Range} */ range, /** @type {number} */ value) =>
    value >= range.start && value < range.end;
  for (let at = 0; at < cells.length; at += 4) {
    if (!has(from, cells[at]) || !has(to, cells[at + 1])) continue;
    const square =
      Math.floor((cells[at] - from.start) / size) * side + Math.floor((cells[at + 1] - to.start) / size);
    sums.bytes[square] += cells[at + 2];
    sums.messages[square] += cells[at + 3];
  }
  return { sums, side, rows };
}

/** @param {HTMLElement} panel @param {Job} job @param {Matrix} matrix */
export function drawMatrix(panel, job, matrix) {
  const { cells, block } = matrix;
  let blocks = 0;
  for (let at = 0; at < cells.length; at += 4) blocks = Math.max(blocks, cells[at] + 1, cells[at + 1] + 1);
  const [from, to] = ["from", "to"].map((key) => state.span(key, blocks) ?? { start: 0, end: blocks });
  const shown = Math.max(from.end - from.start, to.end - to.start);
  const size = Math.ceil(shown / MOST_SQUARES);
  const { sums, side, rows } = addUp(matrix, from, to, size);
  const key = state.get("traffic") === "messages" ? "messages" : "bytes";
  const write = key === "bytes" ? bytes : count;
  const top = largest(sums[key]);
  const extent = Math.min(4 * MOST_SQUARES, Math.max(240, 48 * side), panel.clientWidth - 120);

  const canvas = h("canvas", { id: "matrix", role: "img", "aria-label": "Traffic by sender and receiver" });
  const senders = rankAxis(from.start * block, (from.start + rows * size) * block, "top");
  senders.style.height = `${extent}px`;
  const receivers = rankAxis(to.start * block, (to.start + side * size) * block, "left");
  /** @type {[string, string][]} */
  const measures = [
    ["bytes", "Bytes"],
    ["messages", "Messages"],
  ];
  panel.append(
    h(
      "div",
      { class: "toolbar traffic" },
      h("h3", {}, "Who sends to whom", job.isNarrowed && h("small", {}, " in the whole run")),
      choice("traffic", measures, key, (traffic) => state.go({ traffic })),
      shown < blocks && h("button", { click: () => state.go({ from: "", to: "" }) }, "Show all ranks"),
      shadeLegend(write(0), write(top)),
    ),
    h("div", { class: "chart" }, senders, h("div", { style: `width: ${extent}px` }, canvas, receivers)),
    note(
      "Point-to-point messages. Rows send, and columns receive. ",
      size * block > 1 && `A square adds up ${count(size * block)} ranks each way. `,
      size > 1 && "Click to see more.",
    ),
  );

  const { pen, colour } = startDrawing(canvas, extent);
  const shade = shades(colour);
  const edge = (/** @type {number} */ i, /** @type {number} */ of) => Math.round((i / of) * extent);
  const gap = Number(side <= 32);
  pen.fillStyle = colour("well");
  pen.fillRect(0, 0, extent, extent);
  sums[key].forEach((value, square) => {
    if (!sums.messages[square]) return;
    const [row, column] = [Math.floor(square / side), square % side];
    const [x, y] = [edge(column, side), edge(row, rows)];
    pen.fillStyle = shade(Math.max(LEAST_SHADE, top && value / top));
    pen.fillRect(x, y, edge(column + 1, side) - x - gap, edge(row + 1, rows) - y - gap);
  });

  /** @param {Range} range @param {number} i */
  const names = ({ start, end }, i) =>
    rankNames((start + i * size) * block, Math.min(end, start + (i + 1) * size) * block);
  canvas.onmouseleave = hideTip;
  canvas.onclick = (event) => {
    const { x, y } = pointerShare(event, canvas);
    if (shown > 32) state.go({ from: closer(from, y), to: closer(to, x) });
  };
  canvas.onmousemove = (event) => {
    const { x, y } = pointerShare(event, canvas);
    const [row, column] = [Math.floor(y * rows), Math.floor(x * side)];
    const square = row * side + column;
    const amount = `${bytes(sums.bytes[square])} in ${counted(sums.messages[square], "message")}`;
    showTip(event, h("b", {}, `From ${names(from, row)} to ${names(to, column)}`), amount);
  };
}
