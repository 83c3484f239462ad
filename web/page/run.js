// The page for one run.
import { Boxes } from "sonde/boxes.js";
import { choice, h, note, prose, swatch } from "sonde/dom.js";
import { bytes, clock, counted, percent, period, seconds } from "sonde/figures.js";
import { drawFlames, foldedNote, isInverted } from "sonde/flame.js";
import { heading, tabbed } from "sonde/frame.js";
import { drawHeat } from "sonde/heat.js";
import { Job } from "sonde/job.js";
import { drawMatrix } from "sonde/matrix.js";
import { drawMemoryLines, peakTree } from "sonde/memory.js";
import { seriesCaveat } from "sonde/series.js";
import { drawSource } from "sonde/source.js";
import * as state from "sonde/state.js";
import { cutNote, fullTable, noRowsNote, plainTable, rowsFound } from "sonde/table.js";
import { timelines } from "sonde/timelines.js";
import { verdict } from "sonde/verdict.js";

/** @import {Run, Table} from "sonde/data.js" */
/** @import {Tab} from "sonde/frame.js" */

/** The kinds of function, each of which is also a colour. @type {Record<string, string>} */
const KINDS = { own: "Your code", script: "Packages", library: "Compiled libraries", mpi: "MPI" };

const OVERVIEW_ROWS = 5;

/** @param {Job} job @param {Table} table */
const isOfWholeRun = (job, table) => job.isNarrowed && !job.narrowedRows(table);

/** What the reader must know of a narrowed table. @param {Job} job @param {Table} table */
function narrowingNote(job, { series }) {
  const { stretch, bounds_s } = job;
  if (series?.nodes) return foldedNote(job.tree, job.run.samples.cpu_s);
  if (series) return seriesCaveat(job, series) && note(seriesCaveat(job, series));
  return (
    stretch.end < job.steps &&
    note(`Where each mostly was at the end of the stretch, at ${clock(bounds_s[1])}.`)
  );
}

/** @param {HTMLElement} panel @param {Job} job @param {Table} table */
function drawTable(panel, job, table) {
  const isWhole = isOfWholeRun(job, table);
  const parts = [
    isWhole && note(h("b", {}, "These figures are of the whole run. "), table.lack),
    fullTable(table.columns, job.rows(table.name), job.sourceLink.bind(job)),
    cutNote(table, `sonde report --${table.name} --all`),
    job.isNarrowed && !isWhole && narrowingNote(job, table),
  ];
  panel.append(h("div", {}, ...parts));
}

/** @param {Job} job @param {string} title @returns {Tab[]} */
function tableTab(job, title) {
  const tables = job.run.tables.filter(({ tab }) => tab === title);
  /** @param {HTMLElement} panel */
  const draw = (panel) => {
    const { heat, matrix, memory } = job.run;
    if (title === "Memory" && memory) drawMemoryLines(panel, job, memory);
    if (title === "Ranks" && heat) drawHeat(panel, job, heat);
    if (title === "Messages" && matrix) {
      const halves = [h("div"), h("div")];
      panel.append(h("div", { class: "halves" }, ...halves));
      drawMatrix(halves[0], job, matrix);
      panel = halves[1];
    }
    const table = tables.find(({ name }) => name === state.get("table")) ?? tables[0];
    const choose = (/** @type {string} */ name) => state.go({ table: name, sort: "", rows: "" });
    const chooser = choice(
      "table",
      tables.map((each) => [each.name, each.title]),
      table.name,
      choose,
    );
    panel.append(h("div", { class: "toolbar" }, tables.length > 1 && chooser, note(table.help)));
    drawTable(panel, job, table);
  };
  return title !== "Ranks" || job.run.heat ? [{ name: title.toLowerCase(), title, draw }] : [];
}

/** @param {HTMLElement} panel @param {Job} job */
function drawOverview(panel, job) {
  const shown = job.run.tables.flatMap((table) => (table.overview ? { table, ...table.overview } : []));
  for (const { table, title, by } of shown.sort((a, b) => a.order - b.order)) {
    let rows = rowsFound(table.columns, job.rows(table.name));
    // If the stretch lacks that figure, the whole run's still tells which rows matter.
    /** @type {string[]} */
    const keys = by?.split("+") ?? [];
    const size = (/** @type {import("sonde/data.js").Row} */ row) =>
      keys.reduce((all, key) => all + row[key], 0);
    const matters = (/** @type {import("sonde/data.js").Row} */ row) =>
      keys.some((key) => row[key] ?? row.whole?.[key]);
    if (by) rows = rows.filter(matters).sort((a, b) => size(b) - size(a) || 0);
    if (!rows.length) continue;
    const href = state.link({ view: table.tab.toLowerCase(), table: table.name });
    panel.append(
      h("h3", {}, h("a", { href }, title), isOfWholeRun(job, table) && h("small", {}, " in the whole run")),
      plainTable(table.columns, rows.slice(0, OVERVIEW_ROWS), job.sourceLink.bind(job)),
    );
  }
  if (!panel.firstChild) panel.append(noRowsNote(job.isNarrowed));
}

/** @param {HTMLElement} panel @param {Job} job */
function drawJobFlames(panel, job) {
  const { memory } = job.run;
  const ofMemory = memory && state.get("of") === "memory";
  const ofWaits = state.get("of") === "waits";
  const measure = ofMemory || ofWaits ? state.get("of") : "";
  const tree = ofMemory ? job.once("memory", () => peakTree(memory)) : job.tree;
  const { functions, files } = tree.data;
  const weights = ofMemory ? tree.weigh({ start: 0, end: 1 }) : job.weights(ofWaits);
  const whole = measure ? weights.total[0] : job.cpu_s;
  const write = ofMemory ? (/** @type {number} */ millions) => bytes(1e6 * millions) : seconds;
  /** @type {[string, string][]} */
  const measures = [
    ["", "CPU time"],
    ["waits", "Waiting"],
  ];
  if (memory) measures.push(["memory", "Memory at its peak"]);
  const boxes = job.once(`boxes ${measure} ${isInverted()}`, () => new Boxes(tree, [weights], isInverted()));
  const kinds = Object.keys(KINDS).filter((kind) => functions.some((func) => func.kind === kind));
  drawFlames(panel, boxes, {
    size: ([time_s]) => time_s,
    fill: (box, colour) => colour(`flame-${functions[box.func]?.kind ?? "remark"}`),
    describe: ([size]) => `${write(size)}, ${percent((100 * size) / whole)}`,
    sourceLink: ({ func }) =>
      functions[func] && job.sourceLink(files[functions[func].file].path, functions[func].line),
    controls: [choice("of", measures, measure, (of) => state.go({ of, zoom: "" }))],
    legend: kinds.map((kind) => swatch(`flame-${kind}`, KINDS[kind])),
  });
  if (!ofMemory) panel.append(foldedNote(job.tree, job.run.samples.cpu_s) ?? "");
  else if (job.isNarrowed) panel.append(note("This is the peak of the whole run."));
}

/** @param {Run} run */
function runHeading(run) {
  const isWell = run.exit_code === 0 || run.ending === "running";
  const start = new Date(run.start_epoch_s * 1000).toLocaleString("en-GB", {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const hosts = run.host_count > 1 ? `${run.host} and ${counted(run.host_count - 1, "more host")}` : run.host;
  const ranks = run.chosen_ranks
    ? `only --rank ${run.chosen_ranks}`
    : run.rank_count > 1 && counted(run.rank_count, "rank");
  const details = [ranks, hosts, run.cpu_model, start];
  return heading(
    run.title,
    h("span", { id: "fate", class: isWell ? "badge" : "badge alarm" }, run.fate),
    details.filter(Boolean).join(" · "),
  );
}

/** It stays in sight beside the tabs when the timelines have scrolled away. @param {Job} job */
function stretchReminder(job) {
  const element = h("button", {
    id: "reminder",
    title: "Show the whole run",
    click: () => state.go({ time: "" }),
  });
  function draw() {
    element.hidden = !job.isNarrowed;
    element.textContent = `${period(job.bounds_s[0], job.bounds_s[1])} ×`;
  }
  return { element, draw };
}

/** @param {Run} run */
export function showRun(run) {
  const job = new Job(run);
  /** @type {Tab[]} */
  const source = [{ name: "source", title: "Source", draw: (panel) => drawSource(panel, job) }];
  const reminder = stretchReminder(job);
  const tabs = tabbed(
    [
      { name: "overview", title: "Overview", draw: (panel) => drawOverview(panel, job) },
      { name: "flames", title: "Flame graph", draw: (panel) => drawJobFlames(panel, job) },
      ...[...new Set(run.tables.map(({ tab }) => tab))].flatMap((title) => tableTab(job, title)),
      ...(run.sources.length ? source : []),
    ],
    reminder.element,
  );
  const parts = [verdict(job), timelines(job), tabs];
  const warnings = run.problems.map((/** @type {string} */ text) =>
    h("p", { class: "card alarm" }, ...prose(text)),
  );
  const footer = h("footer", {}, ...prose(run.remarks), `Recorded by sonde ${run.version ?? ""}`);
  document.body.replaceChildren(
    runHeading(run),
    h("main", {}, ...warnings, ...parts.map(({ element }) => element), footer),
  );
  state.watch(() => [...parts, reminder].forEach(({ draw }) => draw()));
}
