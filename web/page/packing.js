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
 * @param {{fields: {key: string, is_text: boolean}[], cells: any[]}} sheet @param {(string | null)[]} texts
 */
function unpackRows({ fields, cells }, texts) {
  const numbers = fields.map(() => 0);
  return Array.from({ length: cells.length / fields.length }, (_, index) => {
    /** @type {Row} */
    const row = {};
    fields.forEach(({ key, is_text }, field) => {
      const cell = cells[index * fields.length + field];
      row[key] = is_text ? texts[(numbers[field] += cell)] : cell;
    });
    return row;
  });
}

/** As put_rows_of_nodes wrote them. @param {number[]} rows @param {number[]} nodes */
function unpackRowsOfNodes(rows, nodes) {
  const [AS_PARENT, AS_FRAME] = [-2, -3];
  /** @type {number[]} */
  const byFrame = [];
  rows.forEach((code, node) => {
    const [parent, frame] = [nodes[2 * node], nodes[2 * node + 1]];
    byFrame[frame] = rows[node] =
      code === AS_PARENT ? rows[parent] : code === AS_FRAME ? byFrame[frame] : code;
  });
}

/** @param {any} data @returns {Run | Difference} */
function unpack(data) {
  const { tree, memory, tables, matrix, texts } = data;
  const trees = memory ? [tree, memory.tree] : [tree];
  for (const holder of [...trees, ...tables])
    for (const key of ["functions", "files", "rows", "moments"])
      if (holder[key]) holder[key] = unpackRows(holder[key], texts);
  for (const { nodes, frames, cells } of trees) {
    addUpChanges(nodes, 2, 2);
    addUpChanges(frames, 1, 1);
    addUpChanges(cells, 4, 2);
  }
  for (const blocks of [matrix, matrix?.timed]) if (blocks) addUpChanges(blocks.cells, 4, 2);
  for (const holder of [matrix?.timed, ...tables]) if (holder?.series) addUpChanges(holder.series.rows, 1, 1);
  for (const { series } of tables) if (series?.nodes) unpackRowsOfNodes(series.nodes, tree.nodes);
  return data;
}

/** What boot.js has inflated. */
export const data = unpack(await Reflect.get(window, "inflatedData"));
