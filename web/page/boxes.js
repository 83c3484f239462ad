// The boxes of a flame graph. They are made as they come into sight, so a large tree costs little.
import { heaviestFirst, vote } from "sonde/sites.js";

/** @import {Tree, Weights} from "sonde/tree.js" */

/**
 * @typedef {object} Box
 * @property {number} func  -1 for the root
 * @property {Box | null} parent
 * @property {number[]} times_s  one for each of the weights
 * @property {number[]} nodes  where the function is in the tree
 * @property {number[]} tips  in an inverted graph, for each of those the node whose time it stands for
 * @property {Box[]} [children]
 * @property {{file: number, line: number} | null} [line]
 */

export class Boxes {
  /**
   * Inverted, the functions that ran come first, and below each are its callers.
   * @param {Tree} tree @param {Weights[]} weights @param {boolean} isInverted
   */
  constructor(tree, weights, isInverted) {
    this.tree = tree;
    this.weights = weights;
    this.isInverted = isInverted;
    /** @type {Box} */
    this.root = {
      func: -1,
      parent: null,
      times_s: weights.map(({ total }) => total[0]),
      nodes: [0],
      tips: [],
    };
  }

  /** The largest first. A function that calls itself is one box. @param {Box} box */
  childrenOf(box) {
    if (box.children) return box.children;
    /** @type {Map<number, Box>} */
    const children = new Map();
    /** @param {number} node @param {number} tip */
    const add = (node, tip) => {
      const func = this.tree.func[node];
      let child = children.get(func);
      if (!child)
        children.set(
          func,
          (child = { func, parent: box, times_s: box.times_s.map(() => 0), nodes: [], tips: [] }),
        );
      child.nodes.push(node);
      child.tips.push(tip);
      for (let i = 0; i < this.weights.length; i++)
        child.times_s[i] += this.isInverted ? this.weights[i].self[tip] : this.weights[i].total[node];
    };
    if (this.isInverted) this.findCallers(box, add);
    else this.findCallees(box, add);
    const size = (/** @type {Box} */ { times_s }) => times_s[0] + (times_s[1] ?? 0);
    return (box.children = [...children.values()].filter(size).sort((a, b) => size(b) - size(a)));
  }

  /** @param {Box} box @param {(node: number, tip: number) => void} add */
  findCallees(box, add) {
    const { firstChild, nextSibling, func } = this.tree;
    const pending = box.nodes.slice();
    for (const node of pending)
      for (let child = firstChild[node]; child; child = nextSibling[child]) {
        if (func[child] === box.func) pending.push(child);
        else add(child, 0);
      }
  }

  /** @param {Box} box @param {(node: number, tip: number) => void} add */
  findCallers(box, add) {
    const { parent, func, size } = this.tree;
    if (box === this.root) {
      for (let node = 1; node < size; node++)
        if (this.weights.some(({ self }) => self[node])) add(node, node);
      return;
    }
    box.nodes.forEach((node, i) => {
      while (node && func[node] === box.func) node = parent[node];
      if (node) add(node, box.tips[i]);
    });
  }

  /**
   * The line that has most of a box's time, which in an inverted graph is the one that calls the box above. For a
   * function with no source, it is the user's line that leads there.
   * @param {Box} box
   */
  lineOf(box) {
    if (box.line !== undefined) return box.line;
    const { tree, isInverted } = this;
    const [{ self, total }] = this.weights;
    /** @type {Map<{file: number, line: number}, number>} */
    const weights = new Map();
    box.nodes.forEach((node, i) => {
      const time_s = isInverted ? self[box.tips[i]] : total[node];
      if (!tree.frameOf(node).line)
        while (node && !tree.data.files[tree.frameOf(node).file].own) node = tree.parent[node];
      if (tree.frameOf(node).line) vote(weights, tree.frameOf(node), time_s);
    });
    return (box.line = heaviestFirst(weights)[0] ?? null);
  }

  /** The box at the end of a path such as "3.0.12", or as far along it as there is one. @param {string} path */
  find(path) {
    let box = this.root;
    for (const step of path ? path.split(".") : []) {
      const child = this.childrenOf(box).find(({ func }) => func === Number(step));
      if (!child) break;
      box = child;
    }
    return box;
  }

  /** The time of the stacks that have one of some functions. @param {boolean[]} isWanted  by function */
  timeUnder(isWanted) {
    const { parent, func, size } = this.tree;
    const isUnder = new Uint8Array(size);
    const times_s = this.weights.map(() => 0);
    for (let node = 1; node < size; node++) {
      isUnder[node] = isUnder[parent[node]] || Number(isWanted[func[node]]);
      if (isUnder[node] && !isUnder[parent[node]])
        this.weights.forEach(({ total }, i) => (times_s[i] += total[node]));
    }
    return times_s;
  }
}

/** From the root down to a box. @param {Box} box */
export function lineage(box) {
  const boxes = [];
  for (let at = /** @type {Box | null} */ (box); at; at = at.parent) boxes.push(at);
  return boxes.reverse();
}

/** @param {Box} box */
export function pathOf(box) {
  return lineage(box)
    .slice(1)
    .map(({ func }) => func)
    .join(".");
}
