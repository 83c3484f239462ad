// The page for one run.
import { Boxes } from "sonde/boxes.js";
import { choice, h, note, prose, swatch } from "sonde/dom.js";
import { bytes, clock, counted, percent, period, seconds } from "sonde/figures.js";
import { drawFlames, foldedNote, isInverted } from "sonde/flame.js";
import { heading, tabbed } from "sonde/frame.js";
import { drawHeat, zoomedRanks } from "sonde/heat.js";
import { Job } from "sonde/job.js";
import { drawMatrix } from "sonde/matrix.js";
import { drawMemoryLines, peakTree } from "sonde/memory.js";
import { seriesCaveat } from "sonde/series.js";
import { relatedLinker, relatedRows, sitedRows } from "sonde/sites.js";
import { drawSource } from "sonde/source.js";
import * as state from "sonde/state.js";
import { cutNote, fullTable, noRowsNote, plainTable, rowsFound } from "sonde/table.js";
import { timelines } from "sonde/timelines.js";
import { verdict, warnings } from "sonde/verdict.js";

/** @import {Row, Run, Table} from "sonde/data.js" */
/** @import {Tab} from "sonde/frame.js" */

/** The kinds of function, each of which is also a colour. @type {Record<string, string>} */
const KINDS = { own: "Your code", script: "Packages", library: "Compiled libraries", mpi: "MPI" };

const OVERVIEW_ROWS = 5;
const NOTABLE_SHARE = 0.1;

/** @param {Job} job @param {Table} table */
const isOfWholeRun = (job, table) => job.isNarrowed && !job.narrowedRows(table);

/** What the reader must know of a narrowed table. @param {Job} job @param {Table} table */
function narrowingNote(job, { name, series, peaks }) {
  const { stretch, bounds_s } = job;
  if (peaks && !job.rows(name).length) return note("Memory was not measured by line in this stretch.");
  if (peaks) return note("At the peak of this stretch. Rows with under 1% may be left out.");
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
  const links = job.sourceLink.bind(job);
  const related = relatedRows(job, table);
  const rows = related?.rows ?? sitedRows(job, table);
  const showAll = h("button", { id: "unrelate", click: () => state.go({ with: "" }) }, "Show all rows");
  const parts = [
    isWhole && note(h("b", {}, "These figures are of the whole run. "), table.lack),
    related &&
      h(
        "div",
        { class: "origin" },
        note(`Only the rows that share a line with this one of ${related.other.title}. `, showAll),
        plainTable(related.other.columns, [related.from], links),
      ),
    fullTable(
      table.columns,
      table.name === "ranks" ? zoomedRanks(job, rows) : rows,
      links,
      relatedLinker(job, table),
    ),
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
    const { heat, matrix } = job.run;
    for (const { peaks } of tables) if (peaks?.length) drawMemoryLines(panel, job, peaks);
    if (title === "Ranks" && heat) drawHeat(panel, job, heat);
    if (title === "Messages" && matrix) {
      const halves = [h("div"), h("div")];
      panel.append(h("div", { class: "halves" }, ...halves));
      drawMatrix(halves[0], job, matrix);
      panel = halves[1];
    }
    const table = tables.find(({ name }) => name === state.get("table")) ?? tables[0];
    const choose = (/** @type {string} */ name) => state.go({ table: name, sort: "", rows: "", with: "" });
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

/** Which waits held the job up is known only for the whole run. Those come first, and then the user's. @param {Row[]} rows */
function tellingWaits(rows) {
  const worth = (/** @type {Row} */ row) => 2 * Number(row.whole.delay_s > 0) + Number(Boolean(row.file));
  const sorted = rows.slice().sort((a, b) => worth(b) - worth(a));
  return sorted.some(worth) ? sorted.filter(worth) : sorted;
}

/** The rows in which a sum such as "a+b" is above 0, the largest first. @param {Row[]} rows @param {string} by */
function largestRows(rows, by) {
  const keys = by.split("+");
  const size = (/** @type {Row} */ row) => keys.reduce((all, key) => all + row[key], 0);
  // If the stretch lacks that figure, the whole run's still tells which rows matter.
  const matters = (/** @type {Row} */ row) => keys.some((key) => row[key] ?? row.whole?.[key]);
  return rows.filter(matters).sort((a, b) => size(b) - size(a) || 0);
}

/** @param {HTMLElement} panel @param {Job} job */
function drawOverview(panel, job) {
  // Waits that are nothing in the whole run may be much of a stretch.
  const waits = job.isNarrowed && job.idleShare > NOTABLE_SHARE ? job.table("waits") : undefined;
  const shown = job.run.tables.flatMap((table) => {
    if (table === waits)
      return { table, title: table.title, by: null, order: job.mostlyWaits ? 0 : Infinity };
    return table.overview ? { table, ...table.overview } : [];
  });
  for (const { table, title, by } of shown.sort((a, b) => a.order - b.order)) {
    const found = rowsFound(table.columns, sitedRows(job, table));
    const rows = table === waits ? tellingWaits(found) : by ? largestRows(found, by) : found;
    if (!rows.length) continue;
    const href = state.link({ view: table.tab.toLowerCase(), table: table.name });
    panel.append(
      h("h3", {}, h("a", { href }, title), isOfWholeRun(job, table) && h("small", {}, " in the whole run")),
      plainTable(
        table.columns,
        rows.slice(0, OVERVIEW_ROWS),
        job.sourceLink.bind(job),
        relatedLinker(job, table),
      ),
    );
  }
  if (!panel.firstChild) panel.append(noRowsNote(job.isNarrowed));
}

/** @param {HTMLElement} panel @param {Job} job */
function drawJobFlames(panel, job) {
  const { memory } = job.run;
  /** @type {[string, string][]} */
  const measures = [
    ["cpu", "CPU time"],
    ["waits", "Waiting"],
  ];
  if (memory) measures.push(["memory", "Memory at its peak"]);
  const measure = state.oneOf("of", [job.mostlyWaits ? "waits" : "cpu", ...measures.map(([name]) => name)]);
  const ofMemory = memory && measure === "memory";
  const ofWaits = measure === "waits";
  const tree = ofMemory ? job.once("memory", () => peakTree(memory)) : job.tree;
  const { functions, files } = tree.data;
  const weights = ofMemory ? tree.weigh({ start: 0, end: 1 }) : job.weights(ofWaits);
  const whole = measure === "cpu" ? job.cpu_s : weights.total[0];
  const write = ofMemory ? (/** @type {number} */ millions) => bytes(1e6 * millions) : seconds;
  const boxes = job.once(`boxes ${measure} ${isInverted()}`, () => new Boxes(tree, [weights], isInverted()));
  const kinds = Object.keys(KINDS).filter((kind) => functions.some((func) => func.kind === kind));
  drawFlames(panel, boxes, {
    size: ([time_s]) => time_s,
    fill: (box, colour) => colour(`flame-${functions[box.func]?.kind ?? "remark"}`),
    describe: ([size]) => `${write(size)}, ${percent((100 * size) / whole)}`,
    sourceLink: (box) => {
      const frame = boxes.lineOf(box);
      return frame ? job.sourceLink(files[frame.file].path, frame.line) : undefined;
    },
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
export function show(run) {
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
  const parts = [warnings(job), verdict(job), timelines(job), tabs];
  const footer = h("footer", {}, ...prose(run.remarks), `Recorded by sonde ${run.version ?? ""}`);
  document.body.replaceChildren(
    runHeading(run),
    h("main", {}, ...parts.map(({ element }) => element), footer),
  );
  state.watch(() => [...parts, reminder].forEach(({ draw }) => draw()));
}
