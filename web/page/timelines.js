// The timelines, on one axis. Dragging over them chooses a stretch of time.
import { pointerShare, startDrawing, ticks } from "sonde/canvas.js";
import { fill, h, hideTip, showTip, swatch } from "sonde/dom.js";
import { bytes, clock, cores, largest, percent, period, sum } from "sonde/figures.js";
import { spread } from "sonde/shades.js";
import * as state from "sonde/state.js";
import { ACTIVITIES } from "sonde/verdict.js";

/** @import {ByBin} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */
/** @typedef {{title: string, colour: string, values: ByBin}} Layer */
/** @typedef {{title: string, layers: Layer[], write: (value: number | null) => string, top: number}} Track */

const TRACK_HEIGHT = 36;
const GAP = 6;
const AXIS_HEIGHT = 16;

/** Its layers are stacked. @param {string} title @param {Layer[]} layers @param {Track["write"]} write @returns {Track} */
export function track(title, layers, write, leastTop = 0) {
  const stacked = layers[0].values.map((_, bin) => sum(layers.map(({ values }) => values[bin])));
  return { title, layers, write, top: largest(stacked) && Math.max(leastTop, largest(stacked)) };
}

/** By bin, over the ranks. @param {import("sonde/data.js").Heat} heat */
function means(heat) {
  const rows = heat.values.length / heat.bins;
  return Array.from({ length: heat.bins }, (_, bin) => spread(heat, bin, 0, rows).mean || 0);
}

/** @param {Job} job */
function findTracks({ run, edges_s, stepEdges_s, canNarrow }) {
  const { activities_us, cpu_us, memory_bytes, read_bytes, written_bytes, gpu_percent, gpu_memory_bytes } =
    run.timelines;
  const rate = (/** @type {ByBin} */ values, unit = 1) =>
    values.map((value, bin) => value && value / unit / (edges_s[bin + 1] - edges_s[bin]));
  const shares = ACTIVITIES.filter(({ key }) => sum(activities_us[key])).map(({ key, title }) => ({
    title,
    colour: key,
    values: edges_s.slice(0, -1).map((start_s) => {
      const step = binAt(stepEdges_s, start_s);
      return activities_us[key][step] / 1e4 / (stepEdges_s[step + 1] - stepEdges_s[step]);
    }),
  }));
  const one = (/** @type {string} */ title, /** @type {string} */ colour, /** @type {ByBin} */ values) => [
    { title, colour, values },
  ];
  const moves = [...one("Read", "io", rate(read_bytes)), ...one("Write", "written", rate(written_bytes))];
  const gpu = track("GPU busy", one("GPU busy", "gpu_wait", gpu_percent), percent, 100);
  const mpi =
    run.is_folded && run.heat
      ? means(run.heat.mpi_percent)
      : shares.find(({ colour }) => colour === "mpi")?.values;
  // An idle GPU is worth seeing.
  if (gpu_percent.some((value) => value !== null)) gpu.top = 100;
  return [
    ...(shares.length && (canNarrow || !run.is_folded)
      ? [{ title: "Wall time", layers: shares, write: percent, top: 100 }]
      : []),
    ...(mpi ? [track("MPI", one("MPI", "mpi", mpi), percent, 100)] : []),
    track(
      "CPU",
      one("CPU", "computing", rate(cpu_us, 1e6)),
      (busy) => `${cores(busy)} ${cores(busy) === "1.0" ? "core" : "cores"}`,
      1,
    ),
    track("Memory", one("Memory", "memory", memory_bytes), bytes),
    track("I/O", moves, (value) => `${bytes(value)}/s`, 2 ** 20),
    gpu,
    track("GPU memory", one("GPU memory", "memory", gpu_memory_bytes), bytes),
  ].filter(({ top }) => top);
}

/** Labels a time axis. @param {ReturnType<typeof startDrawing>} drawing @param {number} start_s @param {number} end_s @param {number} y */
export function paintTimeAxis({ pen, width, colour }, start_s, end_s, y) {
  pen.fillStyle = colour("faint");
  const unit_s = [3600, 60].find((each_s) => end_s - start_s >= 10 * each_s) ?? 1;
  for (const tick of ticks(start_s / unit_s, end_s / unit_s, width / 90)) {
    const time_s = tick * unit_s;
    const label = clock(time_s, end_s);
    const x = ((time_s - start_s) / (end_s - start_s)) * width;
    if (x + 4 + pen.measureText(label).width >= width) break;
    pen.fillRect(x, y - GAP, 1, GAP + 4);
    pen.fillText(label, x + 4, y + AXIS_HEIGHT / 2 - 2);
  }
}

/** @param {HTMLCanvasElement} canvas @param {Track[]} tracks @param {number[]} edges_s */
export function paintTracks(canvas, tracks, edges_s, trackHeight = TRACK_HEIGHT) {
  const height = tracks.length * (trackHeight + GAP);
  const drawing = startDrawing(canvas, height + AXIS_HEIGHT);
  const { pen, width, colour } = drawing;
  const end_s = edges_s[edges_s.length - 1];
  const xs = edges_s.map(
    (edge_s) => Math.round((edge_s / end_s) * width * devicePixelRatio) / devicePixelRatio,
  );
  tracks.forEach(({ layers, top }, i) => {
    const y = i * (trackHeight + GAP);
    pen.fillStyle = colour("well");
    pen.fillRect(0, y, width, trackHeight);
    // What was not seen is dotted, so that it cannot pass for zero.
    pen.fillStyle = colour("waiting");
    layers[0].values.forEach((value, bin) => {
      for (let x = xs[bin] + 2; value === null && x < xs[bin + 1]; x += 5)
        for (let dot = 2; dot < trackHeight; dot += 5) pen.fillRect(x, y + dot, 1, 1);
    });
    const floors = xs.map(() => y + trackHeight);
    for (const layer of layers) {
      pen.fillStyle = colour(layer.colour);
      layer.values.forEach((value, bin) => {
        const rise = Math.min(((value ?? 0) / top) * trackHeight, floors[bin] - y);
        pen.fillRect(xs[bin], (floors[bin] -= rise), xs[bin + 1] - xs[bin], rise);
      });
    }
  });
  paintTimeAxis(drawing, 0, end_s, height);
}

/** @param {number[]} edges_s @param {number} time_s */
export function binAt(edges_s, time_s) {
  const after = edges_s.findIndex((edge_s) => edge_s > time_s);
  return Math.max(0, (after < 0 ? edges_s.length - 1 : after) - 1);
}

/** The arrow keys move the stretch, and with Shift its end. @param {Job} job @param {KeyboardEvent} event */
function steer(job, event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape") state.go({ time: "" });
  if (!step || !job.canNarrow) return;
  event.preventDefault();
  if (!job.isNarrowed) return state.go({ time: "0-1" });
  const start = job.stretch.start + (event.shiftKey ? 0 : step);
  const end = job.stretch.end + step;
  if (start >= 0 && start < end && end <= job.steps) state.amend({ time: `${start}-${end}` });
}

/** @param {Job} job */
function hint({ canNarrow, isNarrowed, run, steps, bounds_s }) {
  if (run.is_folded && !canNarrow)
    return [
      "A merged file's samples have no times. To narrow, give sonde html the folder with the ranks' files.",
    ];
  const folded = run.is_folded && `This profile is large, so its time is folded into ${steps} steps. `;
  if (!isNarrowed) return [folded, canNarrow && "Drag over a stretch of time to narrow every view to it."];
  return [
    folded,
    h("b", {}, period(bounds_s[0], bounds_s[1])),
    h("button", { click: () => state.go({ time: "" }) }, "Show the whole run"),
  ];
}

/** @param {Job} job */
export function timelines(job) {
  const { edges_s, stepEdges_s } = job;
  const end_s = edges_s[job.bins];
  const tracks = findTracks(job);
  const label =
    "Timelines. The arrow keys choose a stretch, with Shift a longer one, and Escape the whole run.";
  const canvas = h("canvas", { id: "timelines", tabindex: 0, role: "application", "aria-label": label });
  const shades = [h("div", { class: "shade before" }), h("div", { class: "shade after" })];
  const status = h("span", { id: "stretch", "aria-live": "polite" });

  /** @param {{start: number, end: number}} stretch */
  function shade({ start, end }) {
    shades[0].style.width = `${(100 * stepEdges_s[start]) / end_s}%`;
    shades[1].style.width = `${100 - (100 * stepEdges_s[end]) / end_s}%`;
    shades[0].hidden = start === 0;
    shades[1].hidden = end === job.steps;
  }

  /** @type {number | null} */
  let anchor = null;
  const under = (/** @type {MouseEvent} */ event, edges = stepEdges_s) =>
    binAt(edges, pointerShare(event, canvas).x * end_s);
  const dragged = (/** @type {number} */ step) => ({
    start: Math.min(anchor ?? step, step),
    end: Math.max(anchor ?? step, step) + 1,
  });
  canvas.onkeydown = (event) => steer(job, event);
  canvas.onpointerleave = hideTip;
  canvas.onpointerdown = (event) => {
    if (!job.canNarrow || event.button) return;
    anchor = under(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const bin = under(event, edges_s);
    if (anchor !== null) shade(dragged(under(event)));
    const readings = tracks.flatMap(({ layers, write }) =>
      layers.map(({ title, colour, values }) => ({
        title,
        line: swatch(colour, `${title} ${write(values[bin])}`),
      })),
    );
    const lines = new Map(readings.map(({ title, line }) => [title, line])).values();
    showTip(event, h("b", {}, period(edges_s[bin], edges_s[bin + 1])), ...lines);
  };
  canvas.onpointerup = (event) => {
    if (anchor === null) return;
    const { start, end } = dragged(under(event));
    anchor = null;
    state.go({ time: end - start < job.steps ? `${start}-${end}` : "" });
  };
  canvas.onpointercancel = () => {
    anchor = null;
    shade(job.stretch);
  };

  function draw() {
    if (!tracks.length) return;
    fill(status, ...hint(job));
    paintTracks(canvas, tracks, edges_s);
    shade(job.stretch);
  }

  const labels = tracks.map(({ title, layers, top, write }) =>
    h(
      "div",
      { style: `height: ${TRACK_HEIGHT + GAP}px` },
      ...(title === "I/O" ? layers.map((layer) => swatch(layer.colour, layer.title)) : [title]),
      h("small", {}, `0 to ${write(top).replace(".0", "")}`),
    ),
  );
  const element = h(
    "section",
    { class: "card", hidden: tracks.length ? undefined : "" },
    h("div", { class: "toolbar" }, h("h3", {}, "Over time"), status),
    h(
      "div",
      { class: "chart" },
      h("div", { class: "labels" }, ...labels),
      h("div", { class: "plot" }, canvas, ...shades),
    ),
  );
  return { element, draw };
}
