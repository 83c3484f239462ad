// One run, and its figures for the stretch of time that the reader has chosen.
import { place, sum } from "sonde/figures.js";
import { narrowedRows } from "sonde/series.js";
import * as state from "sonde/state.js";
import { Tree } from "sonde/tree.js";

/** @import {Row, Run, Table} from "sonde/data.js" */

export class Job {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.tree = new Tree(run.tree);
    this.edges_s = run.timelines.edges_us.map((edge_us) => edge_us / 1e6);
    this.bins = this.edges_s.length - 1;
    /** Timelines have bins, and a stretch is made of steps. They differ only in a folded profile. */
    this.stepEdges_s = run.timelines.step_edges_us.map((edge_us) => edge_us / 1e6);
    this.steps = this.stepEdges_s.length - 1;
    this.canNarrow = this.steps > 1;
    this.fileIds = new Map(run.tree.files.map((file, id) => [file.path, id]));
    /** By file and line, in order. @type {Map<number, string>[]} */
    this.texts = run.tree.files.map(() => new Map());
    for (const { file, line, text } of run.sources.sort((a, b) => a.line - b.line))
      text
        .replace(/\n$/, "")
        .split("\n")
        .forEach((each, i) => this.texts[file].set(line + i, each));
    /** @type {{stretch?: string, known: Map<string, any>}} */
    this.memory = { known: new Map() };
  }

  /** The steps from `start` to before `end`. */
  get stretch() {
    return state.span("time", this.steps) ?? { start: 0, end: this.steps };
  }

  get isNarrowed() {
    return this.stretch.end - this.stretch.start < this.steps;
  }

  /** When the stretch starts and ends. */
  get bounds_s() {
    return [this.stepEdges_s[this.stretch.start], this.stepEdges_s[this.stretch.end]];
  }

  /** The edges of so many bins or steps, and which of those the stretch has. @param {number} count */
  axis(count) {
    const edges_s = count === this.bins ? this.edges_s : this.stepEdges_s;
    const [start, end] = this.bounds_s.map((time_s) => edges_s.indexOf(time_s));
    return { edges_s, start, end };
  }

  /** The stretch's part of some figures by bin or by step. @template T @param {T[]} values */
  within(values) {
    const { start, end } = this.axis(values.length);
    return values.slice(start, end);
  }

  /** Works something out once for each stretch. @template T @param {string} name @param {() => T} make @returns {T} */
  once(name, make) {
    if (this.memory.stretch !== state.get("time"))
      this.memory = { stretch: state.get("time"), known: new Map() };
    if (!this.memory.known.has(name)) this.memory.known.set(name, make());
    return this.memory.known.get(name);
  }

  weights(ofWaits = false) {
    return this.once(`weights ${ofWaits}`, () => this.tree.weigh(this.stretch, ofWaits));
  }

  /** What shares are of: as in the text report, the larger of the kernel's CPU time and the samples'. */
  get cpu_s() {
    const { timelines, user_s, system_s } = this.run;
    const kernel_s = this.isNarrowed ? sum(this.within(timelines.cpu_us)) / 1e6 : user_s + system_s;
    return Math.max(kernel_s, this.weights().total[0]);
  }

  /** The share of the stretch for which the job was blocked. Reading, and waiting for a GPU, may use a core instead. */
  get idleShare() {
    const { waiting, io, gpu_wait } = this.run.timelines.activities_us;
    const span_s = this.bounds_s[1] - this.bounds_s[0];
    const unused_s = span_s - this.cpu_s / this.run.rank_count;
    const held_s = sum([waiting, io, gpu_wait].flatMap((times_us) => this.within(times_us))) / 1e6;
    return this.weights(true).total[0] && Math.min(unused_s, held_s) / span_s;
  }

  /** Whether the views open on waits, and not on CPU time. */
  get mostlyWaits() {
    return this.isNarrowed && this.idleShare > 0.5;
  }

  /** @param {string} name */
  table(name) {
    return this.run.tables.find((table) => table.name === name);
  }

  /** A table's rows in the stretch, or null if it has only those of the whole run. @param {Table} table */
  narrowedRows(table) {
    return this.once(`rows ${table.name}`, () => narrowedRows(this, table));
  }

  /** @param {string} name @returns {Row[]} */
  rows(name) {
    const table = this.table(name);
    return table ? (this.isNarrowed && this.narrowedRows(table)) || table.rows : [];
  }

  /** The address of a line's source, if the page has that line. @param {string | null} path @param {number | null} [line] */
  sourceLink(path, line) {
    const id = this.fileIds.get(path);
    const isThere = id && (line ? this.texts[id].has(line) : this.texts[id].size);
    return isThere ? state.link({ view: "source", file: id, line: line || "" }) : undefined;
  }

  /** The same for "solver.c:12", if only one file can be meant. @param {string} text */
  placeLink(text) {
    const line = Number(text.slice(text.lastIndexOf(":") + 1));
    const files = this.run.tree.files.filter(
      ({ path }, id) => path && this.texts[id].has(line) && place(path, line) === text,
    );
    return files.length === 1 ? this.sourceLink(files[0].path, line) : undefined;
  }
}
