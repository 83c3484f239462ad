// Memory by line over time, and its flame graph.
import { pointerShare } from "sonde/canvas.js";
import { h, hideTip, showTip, swatch } from "sonde/dom.js";
import { bytes, largest, period, place, sum } from "sonde/figures.js";
import { binAt, paintTracks, track } from "sonde/timelines.js";
import { Tree } from "sonde/tree.js";

/** @import {ByBin, Memory, Row} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */

/** These can be told apart by readers who confuse red and green. */
const COLOURS = ["computing", "mpi", "gpu_wait", "io", "starved", "waiting"];
const HEIGHT = 140;

/** The stacks at the peak, with a box below the root for each row that has none. @param {Memory} memory */
export function peakTree({ tree, others }) {
  const data = structuredClone(tree);
  for (const { title, bytes: size } of others) {
    data.cells.push(0, data.nodes.length / 2, 0, size);
    data.nodes.push(0, data.frames.length);
    data.frames.push({ func: data.functions.length, file: 0, line: 0 });
    data.functions.push({ name: `[${title}]`, module: null, kind: "remark", file: 0, line: 0 });
  }
  return new Tree(data);
}

/** The lines that ever held most, and all the rest. @param {Job} job @param {Row[]} peaks */
function findLayers({ run }, peaks) {
  const { memory_bytes } = run.timelines;
  /** @type {Map<string, {title: string, row?: Row, values: ByBin}>} */
  const lines = new Map();
  for (const row of peaks) {
    const key = row.file ? `${row.file}:${row.line}` : row.held_by;
    const line = lines.get(key) ?? {
      title: row.file ? place(row.file, row.line) : key,
      row,
      values: memory_bytes.map((all) => (all === null ? null : 0)),
    };
    lines.set(key, line);
    line.values[row.step] += row.resident_bytes;
  }
  const layers = [...lines.values()]
    .sort((a, b) => largest(b.values) - largest(a.values))
    .slice(0, COLOURS.length - 1);
  const rest = memory_bytes.map(
    (all, bin) => all && Math.max(0, all - sum(layers.map(({ values }) => values[bin]))),
  );
  return [
    ...layers.map((layer, i) => ({ ...layer, colour: COLOURS[i] })),
    { title: "all the rest", row: undefined, values: rest, colour: COLOURS[COLOURS.length - 1] },
  ];
}

/** @param {HTMLElement} panel @param {Job} job @param {Row[]} peaks */
export function drawMemoryLines(panel, job, peaks) {
  const { edges_s } = job;
  const layers = findLayers(job, peaks);
  const lines = track("Memory", layers, bytes);
  const canvas = h("canvas", { id: "memory-lines", role: "img", "aria-label": "Memory by line over time" });
  const legend = layers.map(({ title, colour, row }) => {
    const href = row && job.sourceLink(row.file, row.line);
    return swatch(colour, href ? h("a", { href }, title) : title);
  });
  const labels = h("div", { class: "labels" }, "By line", h("small", {}, `0 to ${bytes(lines.top)}`));
  panel.append(
    h("div", { class: "toolbar" }, h("span", { class: "legend" }, ...legend)),
    h("div", { class: "chart" }, labels, h("div", { class: "plot" }, canvas)),
  );
  paintTracks(canvas, [lines], edges_s, HEIGHT);
  canvas.onpointerleave = hideTip;
  canvas.onpointermove = (event) => {
    const bin = binAt(edges_s, pointerShare(event, canvas).x * edges_s[edges_s.length - 1]);
    // A line that has no row in a bin may still hold a little.
    const readings = layers
      .filter(({ values }) => values[bin] !== 0)
      .map(({ title, colour, values }) => swatch(colour, `${title} ${bytes(values[bin])}`));
    showTip(event, h("b", {}, period(edges_s[bin], edges_s[bin + 1])), ...readings);
  };
}
