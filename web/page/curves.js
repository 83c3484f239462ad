// The three charts of a scaling study, as SVG of the width that their place has.
import { h, hideTip, showTip } from "sonde/dom.js";
import { count, largest, percent, seconds } from "sonde/figures.js";

/** @import {Row} from "sonde/data.js" */
/** @typedef {{key: string, title: string, colour: string}} Part */

const HEIGHT = 230;
const MARGIN = { left: 44, right: 14, top: 10, bottom: 36 };
const NARROWEST_LABEL = 30;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {number} x @param {number} y @param {string} anchor @param {string} text */
const label = (x, y, anchor, text) =>
  shape("text", { x, y, "text-anchor": anchor, fill: "var(--faint)", "font-size": 12 }, text);

/** @param {Element} element @param {string[]} lines */
function withTip(element, lines) {
  element.addEventListener("pointermove", (event) => showTip(/** @type {PointerEvent} */ (event), ...lines));
  element.addEventListener("pointerleave", hideTip);
  return element;
}

/** Round figures from 0 or below to `most` or above. @param {number} least @param {number} most */
function evenTicks(least, most) {
  const power = 10 ** Math.floor(Math.log10((most - least) / 5));
  const step = ([1, 2, 2.5, 5].find((size) => size * power * 6 >= most - least) ?? 10) * power;
  const [first, last] = [Math.floor(least / step), Math.ceil(most / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * Axes, and where a figure lies on the upright one.
 * @param {HTMLElement} place @param {string} title
 * @param {[x: number, text: string][]} columns  by their share of the width
 * @param {number[]} ticks @param {string} unit @param {(value: number) => number} [scale]
 */
function frame(place, title, columns, ticks, unit, scale = (value) => value) {
  const width = place.clientWidth;
  const [low, high] = [ticks[0], ticks[ticks.length - 1]].map(scale);
  const x = (/** @type {number} */ share) => MARGIN.left + share * (width - MARGIN.left - MARGIN.right);
  const y = (/** @type {number} */ value) =>
    MARGIN.top +
    (HEIGHT - MARGIN.top - MARGIN.bottom) * Math.min(1, Math.max(0, (high - scale(value)) / (high - low)));
  const svg = shape("svg", { width: "100%", height: HEIGHT, role: "img", "aria-label": title });
  for (const tick of ticks)
    svg.append(
      shape("path", { d: `M${x(0)} ${y(tick)}H${x(1)}`, stroke: "var(--line)" }),
      label(x(0) - 6, y(tick) + 4, "end", `${Number(tick.toPrecision(6))}${unit}`),
    );
  let free = -Infinity;
  for (const [share, text] of columns) {
    if (x(share) < free) continue;
    svg.append(label(x(share), HEIGHT - MARGIN.bottom + 16, "middle", text));
    free = x(share) + NARROWEST_LABEL;
  }
  svg.append(label(x(0.5), HEIGHT - 3, "middle", "cores"));
  place.append(h("h3", {}, title), svg);
  return { svg, x, y };
}

/** @param {Row} row @param {boolean} isPredicted */
function describe(row, isPredicted) {
  const { cores, wall_s, speedup, efficiency_percent, efficiency_low_percent, efficiency_high_percent } = row;
  return [
    `${count(cores)} cores${isPredicted ? ", predicted" : row.crowded ? ", too few of them free" : ""}`,
    `${seconds(wall_s)}, a speed-up of ${speedup.toFixed(2)}`,
    `Efficiency ${percent(efficiency_percent)} (${percent(efficiency_low_percent)} to ${percent(efficiency_high_percent)})`,
  ];
}

/**
 * Speed-up is drawn on two logarithmic axes, where the ideal is a straight line.
 * @param {HTMLElement} place @param {Row[]} points @param {Row[]} predictions
 * @param {number} [leastPercent]  the efficiency that is worth asking for; without it, the speed-up is drawn
 */
export function drawCurve(place, points, predictions, leastPercent) {
  const rows = [...points, ...predictions];
  const [first, last] = [rows[0].cores, largest(rows.map((row) => row.cores))];
  const share = (/** @type {number} */ cores) =>
    0.04 + (0.92 * Math.log(cores / first)) / (Math.log(last / first) || 1);
  /** @type {[number, string][]} */
  const columns = rows.map((row) => [share(row.cores), count(row.cores)]);
  const keys = ["", "_low", "_high"].map((end) =>
    leastPercent ? `efficiency${end}_percent` : `speedup${end}`,
  );
  const most = largest(rows.map((row) => row[keys[points.includes(row) ? 2 : 0]]));
  const lowest = Math.floor(Math.log2(Math.min(...rows.map((row) => row.speedup))));
  const doublings = Math.max(1, Math.ceil(Math.log2(Math.max(most, last / first))) - lowest);
  const stride = Math.ceil(doublings / 7);
  const powers = Array.from(
    { length: Math.ceil(doublings / stride) + 1 },
    (_, i) => 2 ** (lowest + i * stride),
  );
  const { svg, x, y } = leastPercent
    ? frame(place, "Parallel efficiency", columns, evenTicks(0, Math.max(100, most)), "%")
    : frame(place, "Speed-up", columns, powers, "×", Math.log);

  /** @param {number[][]} pairs  of cores and a figure @param {string} colour @param {string} dashes */
  const line = (pairs, colour, dashes) =>
    shape("polyline", {
      points: pairs.map(([cores, value]) => `${x(share(cores))},${y(value)}`).join(" "),
      fill: "none",
      stroke: `var(--${colour})`,
      "stroke-width": dashes === "3 3" ? 1 : 2,
      "stroke-dasharray": dashes,
    });
  const through = (/** @type {Row[]} */ some) => some.map((row) => [row.cores, row[keys[0]]]);
  const guide = [first, last].map((cores) => [cores, leastPercent ?? cores / first]);
  const anchor = points.filter((row) => !row.crowded).slice(-1);
  svg.append(
    line(guide, "faint", "3 3"),
    leastPercent
      ? label(x(share(first)), y(leastPercent) + 14, "start", `goal ${leastPercent}%`)
      : label(x(share(last)) - 26, y(last / first) + 10, "end", "ideal"),
    line(through(points), "computing", "none"),
    line(through([...anchor, ...predictions]), "computing", "6 4"),
  );
  for (const row of rows) {
    const isPredicted = !points.includes(row);
    const [cx, [cy, low, high]] = [x(share(row.cores)), keys.map((key) => y(row[key]))];
    const colour = row.crowded ? "var(--alarm)" : "var(--computing)";
    const mark = shape(
      "g",
      { class: isPredicted ? "predicted" : "measured", stroke: colour, "stroke-width": 1.5 },
      shape("path", { d: `M${cx - 4} ${low}h8M${cx} ${low}V${high}M${cx - 4} ${high}h8` }),
      shape("circle", { cx, cy, r: 3.5, fill: isPredicted ? "var(--card)" : colour }),
      shape("circle", { cx, cy, r: 14, fill: "transparent", stroke: "none" }),
    );
    svg.append(withTip(mark, describe(row, isPredicted)));
    if (isPredicted)
      svg.append(label(cx + 8, Math.min(low + 15, HEIGHT - MARGIN.bottom - 4), "end", "predicted"));
  }
}

/**
 * The percentages of each point's core time. A gain hangs below zero.
 * @param {HTMLElement} place @param {Row[]} points @param {Part[]} parts
 */
export function drawStacks(place, points, parts) {
  /** @param {Row} point @param {number} sign */
  const reach = (point, sign) => parts.reduce((sum, { key }) => sum + Math.max(0, sign * point[key]), 0);
  const [below, above] = [-1, 1].map((sign) => largest(points.map((point) => reach(point, sign))));
  /** @type {[number, string][]} */
  const columns = points.map((point, i) => [(i + 0.5) / points.length, count(point.cores)]);
  const ticks = evenTicks(below < 1 ? 0 : -below, Math.max(10, above));
  const { svg, x, y } = frame(place, "Core time that is lost", columns, ticks, "%");
  const width = Math.min(56, (0.7 * (x(1) - x(0))) / points.length);
  points.forEach((point, i) => {
    const ends = [0, 0];
    for (const { key, title, colour } of parts) {
      const side = Number(point[key] < 0);
      const [top, bottom] = [y(ends[side]), y((ends[side] += point[key]))].sort((a, b) => a - b);
      const box = { x: x(columns[i][0]) - width / 2, y: top, width, height: bottom - top };
      const lines = [`${count(point.cores)} cores`, `${title}: ${percent(point[key])} of the core time`];
      svg.append(withTip(shape("rect", { ...box, class: key, fill: `var(--${colour})` }), lines));
    }
  });
}
