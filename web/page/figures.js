// Figures as text, rounded as the text report rounds them.

/** @typedef {number | null | undefined} Figure */

/** @param {(value: number) => string} write @returns {(value: Figure) => string} */
const known = (write) => (value) =>
  typeof value === "number" && Number.isFinite(value)
    ? (value < 0 ? "−" : "") + write(Math.abs(value))
    : "n/a";

/** As printf writes it: `toFixed` would round an exact half up, and not to the even digit. @param {number} value @param {number} decimals */
export function fixed(value, decimals) {
  const down = value.toFixed(decimals + 1).slice(0, decimals ? -1 : -2);
  const isHalf = (value * 2 ** (decimals + 1)) % 2 === 1;
  return isHalf && Number(down.at(-1)) % 2 === 0 ? down : value.toFixed(decimals);
}

export const count = known((value) => fixed(value, 0).replace(/\B(?=(\d{3})+$)/g, ","));
export const percent = known((value) => `${fixed(value, 1)}%`);
const ratio = known((value) => fixed(value, 2));
export const cores = known((value) => fixed(value, 1));

/** In a sentence, and in a table. */
export const seconds = known((value) => `${fixed(value, value > 0 && value < 0.0995 ? 3 : 2)} s`);
export const tabledSeconds = known((value) => `${fixed(value, 3)} s`);

export const duration = known((value) => {
  const units = ["s", "ms", "µs", "ns"];
  let unit = 0;
  for (; value > 0 && value < 0.9995 && unit + 1 < units.length; unit++) value *= 1000;
  return `${fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${units[unit]}`;
});

export const bytes = known((value) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; value >= 1000 && unit + 1 < units.length; unit++) value /= 1024;
  return `${fixed(value, unit && value < 99.95 ? 1 : 0)} ${units[unit]}`;
});

/** By the type of a column. @type {Record<string, (value: Figure) => string>} */
export const writers = {
  integer: known(String),
  count,
  percent,
  ratio,
  seconds: tabledSeconds,
  duration,
  bytes,
};

/** A moment of the run, in the form that suits `latest_s`. @param {number} time_s */
export function clock(time_s, latest_s = time_s) {
  if (latest_s < 600) return `${Number(time_s.toFixed(latest_s < 1 ? 3 : 2))} s`;
  const parts = [time_s / 3600, (time_s / 60) % 60, time_s % 60].map(Math.floor);
  return parts.map((part, i) => String(part).padStart(i ? 2 : 1, "0")).join(":");
}

/** @param {number} start_s @param {number} end_s */
export const period = (start_s, end_s) => `${clock(start_s, end_s)} to ${clock(end_s)}`;

/** @param {string} path */
export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} path @param {Figure} line */
export const place = (path, line) =>
  (path.match(/[^/]*\/__init__\.py$/)?.[0] ?? fileName(path)) + (line ? `:${line}` : "");

/** @param {number} number @param {string} thing */
export const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;

/** @param {Iterable<number | null>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value ?? 0;
  return total;
}

/** At least 0. @param {ArrayLike<number | null>} values */
export function largest(values) {
  let most = 0;
  for (let i = 0; i < values.length; i++) most = Math.max(most, values[i] || 0);
  return most;
}
