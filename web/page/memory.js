// Memory by line over time, and its flame graph.
import { pointerShare } from "sonde/canvas.js";
import { h, hideTip, showTip, swatch } from "sonde/dom.js";
import { bytes, period } from "sonde/figures.js";
import { binAt, paintTracks, track } from "sonde/timelines.js";
import { Tree } from "sonde/tree.js";

/** @import {Memory} from "sonde/data.js" */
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
    data.frames.push(data.functions.length);
    data.functions.push({ name: `[${title}]`, module: null, kind: "remark", file: 0, line: 0 });
  }
  return new Tree(data);
}

/** @param {HTMLElement} panel @param {Job} job @param {Memory} memory */
export function drawMemoryLines(panel, { edges_s }, memory) {
  const layers = memory.layers.map((layer, i) => ({ ...layer, colour: COLOURS[i] }));
  if (!layers.length) return;
  const lines = track("Memory", layers, bytes);
  const canvas = h("canvas", { id: "memory-lines", role: "img", "aria-label": "Memory by line over time" });
  const legend = layers.map(({ title, colour }) => swatch(colour, title));
  const labels = h("div", { class: "labels" }, "By line", h("small", {}, `0 to ${bytes(lines.top)}`));
  panel.append(
    h("div", { class: "toolbar" }, h("span", { class: "legend" }, ...legend)),
    h("div", { class: "chart" }, labels, h("div", { class: "plot" }, canvas)),
  );
  paintTracks(canvas, [lines], edges_s, HEIGHT);
  canvas.onpointerleave = hideTip;
  canvas.onpointermove = (event) => {
    const bin = binAt(edges_s, pointerShare(event, canvas).x * edges_s[edges_s.length - 1]);
    const readings = layers.map(({ title, colour, values }) =>
      swatch(colour, `${title} ${bytes(values[bin])}`),
    );
    showTip(event, h("b", {}, period(edges_s[bin], edges_s[bin + 1])), ...readings);
  };
}
