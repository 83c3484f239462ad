// The call tree, and sums over it.

/** @typedef {{self: Float64Array, total: Float64Array}} Weights  seconds, by node */

export class Tree {
  /** @param {import("sonde/data.js").TreeData} data */
  constructor(data) {
    this.data = data;
    this.size = data.nodes.length / 2;
    this.parent = new Int32Array(this.size);

    this.func = new Int32Array(this.size);
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const parent = (this.parent[node] = data.nodes[2 * node]);
      this.func[node] = data.frames[data.nodes[2 * node + 1]].func;
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
  }

  /** @param {number} node */
  frameOf(node) {
    return this.data.frames[this.data.nodes[2 * node + 1]];
  }

  /** CPU time or waits, in the steps from `start` to before `end`. @param {{start: number, end: number}} steps */
  weigh({ start, end }, ofWaits = false) {
    const { cells } = this.data;
    const self = new Float64Array(this.size);
    for (let at = 0; at < cells.length; at += 4)
      if (cells[at] >= start && cells[at] < end && cells[at + 2] === Number(ofWaits))
        self[cells[at + 1]] += cells[at + 3] / 1e6;
    const total = self.slice();
    for (let node = this.size - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return { self, total };
  }

  /**
   * The time of each row's nodes, and that with all below them, where recursion counts once.
   * @param {Weights} weights @param {number[]} rows  by node; -1 for none @param {number} rowCount @returns {Weights}
   */
  addUp({ self, total }, rows, rowCount) {
    const sums = { self: new Float64Array(rowCount), total: new Float64Array(rowCount) };
    const open = new Int32Array(rowCount);
    for (const pending = [0]; pending.length;) {
      const node = /** @type {number} */ (pending.pop());
      if (node < 0) {
        open[rows[~node]]--;
        continue;
      }
      const row = rows[node];
      if (row >= 0) {
        sums.self[row] += self[node];
        if (!node) sums.total[row] += self[node];
        else if (!open[row]++) sums.total[row] += total[node];
        if (node) pending.push(~node);
      }
      for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
        if (total[child]) pending.push(child);
    }
    return sums;
  }
}
