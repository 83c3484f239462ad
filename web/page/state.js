// All that the reader has chosen is in the URL, after the #, so that links, Back and reloading work.
import { hideTip } from "sonde/dom.js";

/** @typedef {Record<string, string | number | undefined>} Change  an empty value removes its key */

let redraw = () => {};

/** @param {string} key */
export function get(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
}

/** The value if it is one of these, and else the first. @param {string} key @param {string[]} values */
export function oneOf(key, values) {
  return values.includes(get(key)) ? get(key) : values[0];
}

/** Two whole numbers, as in "3-7", within these bounds; else null. @param {string} key @param {number} most */
export function span(key, most) {
  const [start, end] = get(key).split("-").map(Number);
  return Number.isInteger(start) && Number.isInteger(end) && start < end && end <= most
    ? { start, end }
    : null;
}

/** The address of the state with this change. @param {Change} change */
export function link(change) {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(change)) {
    if (value === undefined || value === "") state.delete(key);
    else state.set(key, String(value));
  }
  return `#${state}`;
}

/** A step that Back undoes. @param {Change} change */
export function go(change) {
  if (link(change) !== link({})) history.pushState(null, "", link(change));
  redraw();
}

/** A change that is part of the last step, such as one more letter of a search. @param {Change} change */
export function amend(change) {
  history.replaceState(null, "", link(change));
  redraw();
}

/**
 * Draws now and after each change. The element with the focus keeps it, if it has an id. If it is gone, the keyboard
 * goes on from the chart or listing beside it.
 * @param {() => void} draw
 */
export function watch(draw) {
  redraw = () => {
    const focused = document.activeElement;
    const card = focused?.matches(":focus-visible") ? focused.closest(".card") : null;
    hideTip();
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    draw();
    if (!focused || focused === document.activeElement) return;
    const successor = document.getElementById(focused.id) ?? card?.querySelector("canvas, #listing");
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  };
  addEventListener("popstate", () => (chosenTheme ? amend({ theme: chosenTheme }) : redraw()));
  addEventListener("resize", redraw);
  prefersDark.addEventListener("change", redraw);
  redraw();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** It is no step, so Back keeps it. */
let chosenTheme = "";
export const flipTheme = () => amend({ theme: (chosenTheme = isDark() ? "light" : "dark") });

export function isDark() {
  return get("theme") ? get("theme") === "dark" : prefersDark.matches;
}
