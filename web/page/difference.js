// The before-and-after page.
import { Boxes } from "sonde/boxes.js";
import { ramp } from "sonde/canvas.js";
import { choice, h, note, prose, swatch } from "sonde/dom.js";
import { bytes, counted, largest, seconds } from "sonde/figures.js";
import { drawFlames, foldedNote, isInverted } from "sonde/flame.js";
import { heading, tabbed } from "sonde/frame.js";
import * as state from "sonde/state.js";
import { cutNote, fullTable } from "sonde/table.js";
import { Tree } from "sonde/tree.js";

/** @import {Difference, Table} from "sonde/data.js" */

const TOTALS = ["wall", "cpu", "memory"];
const SHADES = 8;

/** @param {Table} table */
function totalCard({ help, rows: [row], columns }) {
  const write = columns[0].type === "bytes" ? bytes : seconds;
  const [before, after, change, error] = columns.map(({ key }) => row[key]);
  const bar = (/** @type {string} */ side, /** @type {number} */ value) => [
    h("span", {}, side),
    h("i", { class: side, style: `width: ${(100 * value) / largest([before, after])}%` }),
    h("b", {}, write(value)),
  ];
  const summary = `${change > 0 ? "+" : ""}${write(change)} ± ${write(error)}${row.verdict === "noise" ? ", within the noise" : ""}`;
  return h(
    "div",
    { class: row.verdict },
    h("h3", {}, help),
    h("div", { class: "pair" }, ...bar("before", before), ...bar("after", after)),
    note(summary),
  );
}

/** @param {HTMLElement} panel @param {Difference} difference @param {Boxes} boxes */
function drawChanges(panel, { sides }, boxes) {
  /** @type {Record<string, (times_s: number[]) => number>} */
  const sizes = {
    both: ([before, after]) => before + after,
    before: ([before]) => before,
    after: ([, after]) => after,
  };
  const width = state.oneOf("width", Object.keys(sizes));
  /** @type {Record<string, string[]>} */
  const ramps = {};
  /** Within two standard errors of the counts of samples. @param {number[]} times_s */
  const isNoise = ([before, after]) =>
    (after - before) ** 2 <=
    4e-6 * ((before * sides[0].sample_us) / sides[0].runs + (after * sides[1].sample_us) / sides[1].runs);
  /** @type {[string, string][]} */
  const widths = [
    ["both", "Width of both"],
    ["before", "Before"],
    ["after", "After"],
  ];
  drawFlames(panel, boxes, {
    size: sizes[width],
    fill({ times_s: [before, after] }, colour) {
      if (isNoise([before, after])) return colour("flame-remark");
      const way = after > before ? "more" : "less";
      ramps[way] ??= ramp([colour(`little-${way}`), colour(way)], SHADES);
      return ramps[way][Math.round((Math.abs(after - before) / Math.max(before, after)) * (SHADES - 1))];
    },
    describe: ([before, after]) =>
      `${seconds(before)} → ${seconds(after)} (${after > before ? "+" : ""}${seconds(after - before)})`,
    controls: [choice("width", widths, width, (value) => state.go({ width: value }))],
    legend: [
      swatch("less", "Less CPU time"),
      swatch("flame-remark", "Within sampling error"),
      swatch("more", "More"),
    ],
  });
  const [before, after] = boxes.root.times_s;
  panel.append(foldedNote(boxes.tree, before + after) ?? "");
}

/** @param {Table} table @returns {import("sonde/frame.js").Tab} */
function tableTab(table) {
  const columns = table.columns.map((column) =>
    column.key.startsWith("error") ? { ...column, title: "noise ±" } : column,
  );
  /** @param {HTMLElement} panel */
  const draw = (panel) =>
    panel.append(fullTable(columns, table.rows), cutNote(table, "sonde diff --all") || "");
  return { name: table.name, title: table.help, draw };
}

/** @param {Difference} difference */
export function show(difference) {
  const { sides, tables, text, verdict } = difference;
  const tree = new Tree(difference.tree);
  const weights = [0, 1].map((start) => tree.weigh({ start, end: start + 1 }));
  const boxes = [false, true].map((inverted) => new Boxes(tree, weights, inverted));
  const tabs = tabbed([
    {
      name: "flames",
      title: "Flame graph",
      draw: (panel) => drawChanges(panel, difference, boxes[Number(isInverted())]),
    },
    ...tables.filter(({ name }) => !TOTALS.includes(name)).map(tableTab),
  ]);
  const paragraphs = text.trim().split("\n\n");
  const [outcome, ...reasons] = paragraphs[0].split("\n");
  const details = sides
    .map(({ runs, command }) => `${counted(runs, "run")} of ${command}`)
    .join(", and then ");
  const badge =
    verdict && h("span", { id: "fate", class: verdict === "slower" ? "badge alarm" : "badge" }, verdict);
  const top = h(
    "section",
    { class: "card", id: "verdict" },
    h("h2", {}, outcome),
    ...reasons.map((reason) => h("p", {}, reason)),
    h("div", { class: "totals" }, ...tables.filter(({ name }) => TOTALS.includes(name)).map(totalCard)),
  );
  document.body.replaceChildren(
    heading(`${sides[0].path} → ${sides[1].path}`, badge, details),
    h(
      "main",
      {},
      top,
      tabs.element,
      h("footer", {}, ...prose(paragraphs[paragraphs.length - 1].split("\n").slice(sides.length).join("\n"))),
    ),
  );
  state.watch(tabs.draw);
}
