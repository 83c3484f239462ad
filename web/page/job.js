// One run, and its figures for the stretch of time that the reader has chosen.
import { sum } from "sonde/figures.js";
import * as state from "sonde/state.js";
import { Tree } from "sonde/tree.js";

/** @import {Row, Run, Table} from "sonde/data.js" */
/** @import {Hotspot} from "sonde/tree.js" */

export class Job {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.tree = new Tree(run.tree);
    this.edges_s = run.timelines.edges_us.map((edge_us) => edge_us / 1e6);
    this.bins = this.edges_s.length - 1;
    this.canNarrow = !run.is_folded && this.bins > 1;
    this.fileIds = new Map(run.tree.files.map((file, id) => [file.path, id]));
    /** By file and line. @type {Map<number, string>[]} */
    this.texts = run.tree.files.map(() => new Map());
    for (const { file, line, text } of run.sources)
      text
        .replace(/\n$/, "")
        .split("\n")
        .forEach((each, i) => this.texts[file].set(line + i, each));
    const regions = this.table("regions");
    const lines = new Map(run.region_lines.map((row) => [row.name, row]));
    for (const row of [...(regions?.rows ?? []), ...(regions?.series?.rows ?? [])])
      Object.assign(row, lines.get(row.name));
    /** @type {{stretch?: string, known: Map<string, any>}} */
    this.memory = { known: new Map() };
  }

  /** The bins from `start` to before `end`. */
  get stretch() {
    return (this.canNarrow && state.span("time", this.bins)) || { start: 0, end: this.bins };
  }

  get isNarrowed() {
    return this.stretch.end - this.stretch.start < this.bins;
  }

  /** The stretch's part of some figures by bin. @template T @param {T[]} values */
  within(values) {
    return values.slice(this.stretch.start, this.stretch.end);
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

  /** @param {string} name */
  table(name) {
    return this.run.tables.find((table) => table.name === name);
  }

  /** A table's rows in the stretch, or null if it has only those of the whole run. @param {Table} table */
  narrowedRows(table) {
    return this.once(`rows ${table.name}`, () => {
      if (table.series) return this.addUp(table);
      if (table.name === "functions") return this.functionRows();
      return table.name.endsWith("lines") ? this.lineRows(table.name === "own-lines") : null;
    });
  }

  /** @param {string} name @returns {Row[]} */
  rows(name) {
    const table = this.table(name);
    return table ? (this.isNarrowed && this.narrowedRows(table)) || table.rows : [];
  }

  /** @param {Hotspot[]} spots @param {(frame: number) => Row} describe @returns {Row[]} */
  hotspotRows(spots, describe) {
    const scale = 100 / this.cpu_s;
    return spots
      .sort((a, b) => b.self_s - a.self_s || b.total_s - a.total_s)
      .map(({ self_s, total_s, frame }) =>
        Object.assign(describe(frame), {
          self_s,
          total_s,
          self_percent: self_s * scale,
          total_percent: total_s * scale,
        }),
      );
  }

  functionRows() {
    const { functions, files } = this.run.tree;
    return this.hotspotRows(this.tree.byFunction(this.weights()), (frame) => {
      const { name, module, file, line } = functions[this.tree.functionOf(frame)];
      return { name, module, file: files[file].path, line };
    });
  }

  /** @param {boolean} ofOwn */
  lineRows(ofOwn) {
    const { tree } = this;
    return this.hotspotRows(tree.byLine(this.weights(), ofOwn), (frame) => ({
      file: tree.data.files[tree.fileOf(frame)].path,
      line: tree.lineOf(frame),
      function: tree.data.functions[tree.functionOf(frame)].name,
      source: this.texts[tree.fileOf(frame)].get(tree.lineOf(frame))?.trim(),
    }));
  }

  /** @param {Table} table */
  addUp({ series, columns }) {
    if (!series) return [];
    const { start, end } = this.stretch;
    const { cells, keys } = series;
    /** @type {Row[]} */
    const sparse = [];
    for (let at = 0; at < cells.length; at += 4) {
      if (cells[at] < start || cells[at] >= end) continue;
      const row = (sparse[cells[at + 1]] ??= { ...series.rows[cells[at + 1]] });
      const key = keys[cells[at + 2]];
      row[key] = (row[key] ?? 0) + cells[at + 3] / (key.endsWith("_s") ? 1e9 : 1);
    }
    // A sum that did not grow has no cell.
    const summed = new Set();
    for (let at = 2; at < cells.length; at += 4) summed.add(keys[cells[at]]);
    const rows = sparse.filter(Boolean);
    for (const row of rows) for (const key of summed) row[key] ??= 0;
    const isTimed = columns.some((column) => column.key === "time_s");
    return isTimed ? rows.sort((a, b) => b.time_s - a.time_s) : rows;
  }

  /** The address of a line's source, if the page has any of that file. @param {string | null} path @param {number} [line] */
  sourceLink(path, line) {
    const id = this.fileIds.get(path);
    return id && this.texts[id].size ? state.link({ view: "source", file: id, line: line || "" }) : undefined;
  }
}
