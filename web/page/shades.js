// What the heat map and the matrix share: one scale of colour, and an axis of ranks.
import { ramp, ticks } from "sonde/canvas.js";
import { h } from "sonde/dom.js";

const STEPS = 64;

/** Gives the colour of a share from 0 to 1. @param {(name: string) => string} colour */
export function shades(colour) {
  const colours = ramp(["low", "middle", "high"].map(colour), STEPS);
  return (/** @type {number} */ share) => colours[Math.round(Math.min(Math.max(share, 0), 1) * (STEPS - 1))];
}

/** @param {string} low @param {string} high */
export function shadeLegend(low, high) {
  return h("span", { class: "legend" }, low, h("i", { class: "ramp" }), high);
}

/**
 * A chart has only the ranks that the page has, side by side. This gives the number of the one at a place.
 * @typedef {(at: number) => number} Numbering
 */

/** Labels for the places from `start` to before `end`. @param {Numbering} rankAt @param {number} start @param {number} end @param {"top" | "left"} side */
export function rankAxis(rankAt, start, end, side) {
  const places = end - start > 1 ? ticks(start, end - 1, Math.min(8, end - start - 1)) : [start];
  const style = (/** @type {number} */ at) => `${side}: ${(100 * (at + 0.5 - start)) / (end - start)}%`;
  return h(
    "div",
    { class: `axis by-${side}` },
    ...places.map((at) => h("span", { style: style(at) }, String(rankAt(at)))),
  );
}

/** @param {Numbering} rankAt @param {number} start @param {number} end */
export function rankNames(rankAt, start, end) {
  return end - start > 1 ? `ranks ${rankAt(start)} to ${rankAt(end - 1)}` : `rank ${rankAt(start)}`;
}

/** A part of a range, round a place in it. @param {{start: number, end: number}} range @param {number} share */
export function closer({ start, end }, share, part = 1 / 8) {
  const size = Math.min(end - start, Math.max(16, Math.ceil((end - start) * part)));
  const first = Math.min(Math.max(start, Math.round(start + share * (end - start) - size / 2)), end - size);
  return `${first}-${first + size}`;
}

/** The opposite, within a whole that starts at 0; "" for all of it. @param {{start: number, end: number}} range @param {number} whole */
export function wider({ start, end }, whole) {
  const size = 8 * (end - start);
  const first = Math.min(Math.max(0, Math.round((start + end - size) / 2)), whole - size);
  return size < whole ? `${first}-${first + size}` : "";
}

/** The mean of some rows in one bin, and its standard deviation. @param {import("sonde/data.js").Heat} heat @param {number} bin @param {number} start @param {number} end */
export function spread({ values, bins }, bin, start, end) {
  let [known, total, squares] = [0, 0, 0];
  for (let row = start; row < end; row++) {
    const value = values[row * bins + bin];
    if (value === null) continue;
    known++;
    total += value;
    squares += value * value;
  }
  const mean = total / known;
  return { mean, deviation: Math.sqrt(Math.max(0, squares / known - mean * mean)) };
}
