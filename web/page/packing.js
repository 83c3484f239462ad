// Turns the few bytes that src/output/html writes into what data.js describes.

/** @import {Difference, Row, Run} from "sonde/data.js" */

/**
 * Of each `size` numbers, the first `count` were written as their changes from those before.
 * @param {number[]} values @param {number} size @param {number} count
 */
function addUpChanges(values, size, count) {
  for (let first = size; first < values.length; first += size)
    for (let at = first; at < first + count; at++) values[at] += values[at - size];
}

/**
 * The cell of a text is the change in its number from the row above.
 * @param {{key: string, is_text: boolean, cells: any[]}[]} columns @param {(string | null)[]} texts
 */
function unpackRows(columns, texts) {
  const rows = columns[0].cells.map(() => /** @type {Row} */ ({}));
  for (const { key, is_text, cells } of columns) {
    if (is_text) addUpChanges(cells, 1, 1);
    rows.forEach((row, i) => (row[key] = is_text ? texts[cells[i]] : cells[i]));
  }
  return rows;
}

/** @param {Row[]} rows @param {string} key */
function addUpColumn(rows, key) {
  for (let i = 1; i < rows.length; i++) rows[i][key] += rows[i - 1][key];
}

/** As put_tree wrote it. @param {any} tree */
function unpackTree(tree) {
  const { parents, frames, places, cells } = tree;
  let known = 0;
  tree.nodes = parents.flatMap((/** @type {number} */ back, /** @type {number} */ node) => [
    node - back,
    frames[node] ? frames[node] - 1 : known++,
  ]);
  addUpColumn((tree.frames = places), "func");
  tree.cells = new Array(4 * cells.steps.length);
  for (let i = 0; i < cells.steps.length; i++) {
    tree.cells[4 * i] = cells.steps[i];
    tree.cells[4 * i + 1] = cells.nodes[i];
    tree.cells[4 * i + 2] = Number(cells.times_us[i] < 0);
    tree.cells[4 * i + 3] = Math.abs(cells.times_us[i]);
  }
  addUpChanges(tree.cells, 4, 2);
}

/** As put_rows_of_nodes wrote them. @param {{nodes: any[], firsts: any[]}} series @param {number[]} nodes */
function unpackRowsOfNodes({ nodes: laters, firsts }, nodes) {
  const rows = new Int32Array(nodes.length / 2);
  /** @type {number[]} */
  const byFrame = [];
  for (let node = 0, last = -1; node < rows.length; node++) {
    const [parent, frame] = [nodes[2 * node], nodes[2 * node + 1]];
    const code = frame < byFrame.length ? laters[node - byFrame.length] : firsts[frame];
    byFrame[frame] = rows[node] =
      code === false ? rows[parent] : code === true ? byFrame[frame] : (last += code);
  }
  return Array.from(rows);
}

/** @param {any} data @returns {Run | Difference | import("sonde/study.js").Study} */
function unpack(data) {
  const { tree, memory, tables, matrix, texts, rank_numbers } = data;
  const trees = [tree, memory?.tree].filter(Boolean);
  const siteLists = tables.flatMap((/** @type {Row} */ { sites }) => sites ?? []);
  for (const holder of [...trees, ...tables, ...siteLists])
    for (const key of ["functions", "files", "places", "rows", "moments", "peaks", "all"])
      if (holder[key]) holder[key] = unpackRows(holder[key], texts);
  trees.forEach(unpackTree);
  for (const { all, sites, steps } of siteLists) {
    addUpColumn(all, "row");
    for (const values of [sites, steps]) addUpChanges(values, 1, 1);
  }
  addUpChanges(rank_numbers ?? [], 1, 1);
  for (const blocks of [matrix, matrix?.timed]) if (blocks) addUpChanges(blocks.cells, 4, 2);
  for (const holder of [matrix?.timed, ...tables]) if (holder?.series) addUpChanges(holder.series.rows, 1, 1);
  for (const { series } of tables) if (series?.nodes) series.nodes = unpackRowsOfNodes(series, tree.nodes);
  return data;
}

/** What boot.js has inflated. */
export const data = unpack(await Reflect.get(window, "inflatedData"));
