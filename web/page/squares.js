// A chart of squares that the pointer and the keyboard can read and zoom. The chosen square is in the URL.
import { pointerShare } from "sonde/canvas.js";
import { h, hideTip, showTip } from "sonde/dom.js";
import * as state from "sonde/state.js";

/**
 * @typedef {object} Axis
 * @property {number[]} values  what each square starts at, such as a rank, by which the URL knows it
 * @property {number[]} edges  shares of the chart's extent, one more than there are squares
 *
 * @typedef {object} Squares
 * @property {string} key  in the URL
 * @property {Axis} rows
 * @property {Axis} columns
 * @property {number} height  of the squares, in pixels
 * @property {(row: number, column: number) => string[]} describe
 * @property {(shares: {x: number, y: number}, square: number[]) => state.Change} zoomIn
 * @property {state.Change} zoomOut
 * @property {state.Change} zoomAll
 */

export const KEYS_HINT = "The arrow keys read each square, Enter zooms in, − zooms out and Escape shows all.";

/** @type {Record<string, [down: number, right: number]>} */
const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-Infinity, 0],
  PageDown: [Infinity, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};
const SHIFTED_STRIDE = 10;

/** @param {number[]} starts @param {number} value @param {number} count */
const indexAt = (starts, value, count) =>
  Math.min(count - 1, Math.max(0, starts.filter((start) => start <= value).length - 1));

/** Squares of one size. @param {number} start @param {number} end @param {number} size @returns {Axis} */
export function evenAxis(start, end, size) {
  const values = Array.from({ length: Math.ceil((end - start) / size) }, (_, i) => start + i * size);
  return { values, edges: [...values, end].map((value) => (value - start) / (end - start)) };
}

/** Returns the frame that follows the canvas, and the line that reads its square out. @param {HTMLCanvasElement} canvas @param {Squares} squares */
export function steer(canvas, { key, rows, columns, height, describe, zoomIn, zoomOut, zoomAll }) {
  const axes = [rows, columns];
  const named = state.get(key).split("-").map(Number);
  const isChosen = named.length === 2 && named.every(Number.isInteger);
  const chosen = axes.map(({ values }, i) => indexAt(values, named[i], values.length));
  const choose = (/** @type {number[]} */ square) => ({
    [key]: square.map((at, i) => axes[i].values[at]).join("-"),
  });
  const [[top, bottom], [left, right]] = axes.map(({ edges }, i) => edges.slice(chosen[i], chosen[i] + 2));

  /** @param {MouseEvent} event */
  function pointed(event) {
    const { x, y } = pointerShare(event, canvas);
    const shares = { x, y: (y * canvas.clientHeight) / height };
    const square = [shares.y, x].map((share, i) => indexAt(axes[i].edges, share, axes[i].values.length));
    return shares.y < 1 ? { shares, square } : null;
  }

  canvas.onmouseleave = hideTip;
  canvas.onmousemove = (event) => {
    const square = pointed(event)?.square;
    if (!square) return hideTip();
    const [title, ...lines] = describe(square[0], square[1]);
    showTip(event, h("b", {}, title), ...lines);
  };
  canvas.onclick = (event) => {
    const at = pointed(event);
    if (at) state.go({ ...choose(at.square), ...zoomIn(at.shares, at.square) });
  };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const closer = { ...choose(chosen), ...zoomIn({ x: (left + right) / 2, y: (top + bottom) / 2 }, chosen) };
    const zoom = { Enter: closer, "+": closer, "-": zoomOut, Escape: zoomAll }[event.key];
    const move = MOVES[event.key];
    if (!zoom && !move) return;
    event.preventDefault();
    if (zoom) return state.go(zoom);
    const stride = event.shiftKey ? SHIFTED_STRIDE : 1;
    state.amend(
      choose(chosen.map((at, i) => Math.min(axes[i].values.length - 1, Math.max(0, at + move[i] * stride)))),
    );
  };

  const style = `top: ${top * height}px; height: ${(bottom - top) * height}px; left: ${100 * left}%; width: ${100 * (right - left)}%`;
  const [title, ...lines] = describe(chosen[0], chosen[1]);
  const marks = isChosen ? " chosen" : "";
  return {
    cursor: h("div", { class: `cursor square${marks}`, style }),
    readout: h(
      "p",
      { id: `${canvas.id}-square`, class: `readout${marks}`, "aria-live": "polite" },
      h("b", {}, title),
      ...lines.map((line) => h("span", {}, line)),
      h("small", { "aria-hidden": true }, KEYS_HINT),
    ),
  };
}
