// A flame graph, with its callers at the top.
import { lineage, pathOf } from "sonde/boxes.js";
import { startDrawing } from "sonde/canvas.js";
import { choice, fill, h, hideTip, note, showTip } from "sonde/dom.js";
import { counted, fileName, percent } from "sonde/figures.js";
import { matchesSearch, searched } from "sonde/frame.js";
import { shorten } from "sonde/names.js";
import * as state from "sonde/state.js";

/** @import {Box, Boxes} from "sonde/boxes.js" */
/** @import {Child} from "sonde/dom.js" */

/**
 * @typedef {object} Look
 * @property {(times_s: number[]) => number} size
 * @property {(box: Box, colour: (name: string) => string) => string} fill
 * @property {(times_s: number[]) => string} describe
 * @property {(box: Box) => string | undefined} [sourceLink]
 * @property {Child[]} controls
 * @property {Child[]} legend
 */

/** @typedef {{box: Box, x: number, width: number, depth: number, thin?: {x: number, width: number}}} Placed */
// `thin` is where the boxes below it are that are too thin to draw one by one.

const ROW_HEIGHT = 20;
const MOST_ROWS = 200;
const LEAST_WIDTH = 1.5;
const TEXT_INSET = 4;

export const isInverted = () => state.get("order") === "inverted";

/** @param {Boxes} boxes @param {Box} zoomed @param {Look} look @param {number} width */
function layOut(boxes, zoomed, look, width) {
  const above = lineage(zoomed).slice(-MOST_ROWS / 2);
  /** @type {Placed[]} */
  const placed = above.map((box, depth) => ({ box, x: 0, width, depth }));
  const scale = width / look.size(zoomed.times_s);
  for (let i = placed.length - 1; i < placed.length && placed[i].depth + 1 < MOST_ROWS; i++) {
    let { x } = placed[i];
    let thinWidth = 0;
    for (const box of boxes.childrenOf(placed[i].box)) {
      const boxWidth = look.size(box.times_s) * scale;
      if (boxWidth < LEAST_WIDTH) {
        thinWidth += boxWidth;
        continue;
      }
      placed.push({ box, x, width: boxWidth, depth: placed[i].depth + 1 });
      x += boxWidth;
    }
    placed[i].thin = { x, width: thinWidth };
  }
  return placed;
}

/** @param {CanvasRenderingContext2D} pen @param {string} name @param {number} room */
function fit(pen, name, room) {
  return shorten(name, Math.floor((name.length * room) / pen.measureText(name).width));
}

/** Python's top levels all have one name, so they get their file's. @param {Boxes} boxes @param {Box} box */
function nameOf({ tree }, box) {
  if (!box.parent) return "all";
  const { name, file } = tree.data.functions[box.func];
  const path = name === "<module>" && tree.data.files[file].path;
  return path ? `${fileName(path.replace(/\/__init__\.py$/, ""))} ${name}` : name;
}

/** @param {HTMLCanvasElement} canvas @param {Boxes} boxes @param {Placed[]} placed @param {Look} look @param {boolean[] | null} isFound */
function paint(canvas, boxes, placed, look, isFound) {
  const { pen, colour } = startDrawing(canvas, (placed[placed.length - 1].depth + 2) * ROW_HEIGHT);
  for (const { box, x, width, depth, thin } of placed) {
    const y = depth * ROW_HEIGHT;
    pen.globalAlpha = 1;
    pen.fillStyle = colour("flame-remark");
    if (thin) pen.fillRect(thin.x, y + ROW_HEIGHT, thin.width, ROW_HEIGHT - 1);
    pen.globalAlpha = isFound && !isFound[box.func] ? 0.3 : 1;
    pen.fillStyle = isFound?.[box.func] ? colour("found") : look.fill(box, colour);
    pen.fillRect(x, y, width - (width > 3 ? 1 : 0.5), ROW_HEIGHT - 1);
    if (width < 30) continue;
    pen.globalAlpha = Math.max(pen.globalAlpha, 0.6);
    pen.fillStyle = colour(isFound?.[box.func] ? "on-found" : "text");
    const room = width - 2 * TEXT_INSET;
    pen.fillText(fit(pen, nameOf(boxes, box), room), x + TEXT_INSET, y + ROW_HEIGHT / 2, room);
  }
}

/** The box that an arrow key leads to. @param {Placed[]} placed @param {Placed} from @param {string} key */
function neighbour(placed, from, key) {
  if (key === "ArrowUp") return placed.find(({ box }) => box === from.box.parent);
  if (key === "ArrowDown") return placed.find(({ box }) => box.parent === from.box);
  const beside = placed[placed.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  return beside?.depth === from.depth ? beside : undefined;
}

/** @param {HTMLCanvasElement} canvas @param {Boxes} boxes @param {Placed[]} placed @param {Placed} start @param {Look} look @param {Element} status
 * @returns {(isWanted: (box: Box) => boolean) => void}  which goes on to the next such box */
function respond(canvas, boxes, placed, start, look, status) {
  const cursor = /** @type {HTMLElement} */ (canvas.nextElementSibling);
  let current = start;
  /** @param {Placed} to */
  const select = (to) => {
    const { box, x, width, depth } = (current = to);
    cursor.style.cssText = `left: ${x}px; top: ${depth * ROW_HEIGHT}px; width: ${width}px; height: ${ROW_HEIGHT}px`;
    const href = look.sourceLink?.(box);
    fill(
      status,
      href && h("a", { href }, "Source"),
      h("b", {}, nameOf(boxes, box)),
      h("span", {}, look.describe(box.times_s)),
    );
  };
  const under = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
    placed.find(
      ({ x, width, depth }) =>
        depth === Math.floor(offsetY / ROW_HEIGHT) && offsetX >= x && offsetX < x + width,
    );
  /** @param {Box | undefined} box @param {boolean} wantsSource */
  const open = (box, wantsSource) => {
    const href = box && wantsSource && look.sourceLink?.(box);
    if (href) location.hash = href;
    else if (box) state.go({ zoom: pathOf(box) });
  };
  /** @param {Placed | undefined} to */
  const reveal = (to) => {
    select(to ?? current);
    cursor.classList.add("moved");
    cursor.scrollIntoView({ block: "nearest" });
  };
  select(start);
  canvas.onmouseleave = hideTip;
  canvas.onclick = (event) => open(under(event)?.box, event.shiftKey);
  canvas.onmousemove = (event) => {
    const box = under(event)?.box;
    if (!box) return hideTip();
    const module = boxes.tree.data.functions[box.func]?.module;
    const hint = look.sourceLink?.(box) ? "Click to zoom, Shift-click for the source" : "Click to zoom";
    showTip(
      event,
      h("b", {}, nameOf(boxes, box)),
      module && fileName(module),
      look.describe(box.times_s),
      h("small", {}, hint),
    );
  };
  canvas.onkeydown = (event) => {
    if (event.key === "Enter") open(current.box, event.shiftKey);
    else if (event.key === "Escape") open(boxes.root, false);
    else if (event.key.startsWith("Arrow")) reveal(neighbour(placed, current, event.key));
    else return;
    event.preventDefault();
  };
  return (isWanted) => {
    const wanted = placed.filter(({ box }) => isWanted(box));
    reveal(wanted[(wanted.indexOf(current) + 1) % wanted.length]);
  };
}

/** @param {import("sonde/tree.js").Tree} tree @param {number} whole_s */
export function foldedNote({ data }, whole_s) {
  if (!data.folded_stacks) return null;
  const share = percent(data.folded_cpu_us / 1e4 / whole_s);
  return note(
    `${counted(data.folded_stacks, "stack")}, each with little time and together ${share} of the CPU time, `,
    "are cut short: [folded] stands for the calls that are left out.",
  );
}

/** @param {HTMLElement} panel @param {Boxes} boxes @param {Look} look */
export function drawFlames(panel, boxes, look) {
  /** @type {[string, string][]} */
  const orders = [
    ["", "Callers first"],
    ["inverted", "Inverted"],
  ];
  const found = boxes.find(state.get("zoom"));
  const zoomed = look.size(found.times_s) ? found : boxes.root;
  const isFound = searched() ? boxes.tree.data.functions.map(({ name }) => matchesSearch(name)) : null;
  const next = h("button", { id: "next" }, "Next");
  panel.append(
    h(
      "div",
      { class: "toolbar" },
      choice("order", orders, isInverted() ? "inverted" : "", (order) => state.go({ order, zoom: "" })),
      ...look.controls,
      zoomed.parent && h("button", { click: () => state.go({ zoom: "" }) }, "Zoom out"),
      isFound && h("span", { id: "found" }, `Found: ${look.describe(boxes.timeUnder(isFound))}`),
      isFound && next,
      h("span", { class: "legend" }, ...look.legend),
    ),
  );
  if (!look.size(zoomed.times_s)) return panel.append(note("There are no such samples."));
  const label = "Flame graph. The arrow keys move, Enter zooms in and Escape zooms out.";
  const canvas = h("canvas", { id: "flames", tabindex: 0, role: "application", "aria-label": label });
  const status = h("p", { id: "box", "aria-live": "polite" });
  panel.append(status, h("div", { class: "plot" }, canvas, h("div", { class: "cursor" })));
  const placed = layOut(boxes, zoomed, look, canvas.clientWidth);
  paint(canvas, boxes, placed, look, isFound);
  const goOn = respond(
    canvas,
    boxes,
    placed,
    placed.find(({ box }) => box === zoomed) ?? placed[0],
    look,
    status,
  );
  next.onclick = () => goOn(({ func }) => Boolean(isFound?.[func]));
  if (placed[placed.length - 1].depth + 1 === MOST_ROWS) panel.append(note("Zoom in to see deeper calls."));
}
