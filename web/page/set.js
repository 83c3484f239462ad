// The page of a set of runs.
import { fill, h, note, swatch } from "sonde/dom.js";
import { count, counted, largest, writers } from "sonde/figures.js";
import { heading, tabbed } from "sonde/frame.js";
import * as state from "sonde/state.js";
import { cutNote, fullTable } from "sonde/table.js";

/** @import {Row, Table} from "sonde/data.js" */
/** @typedef {{page: "set", failed: number, text: string, tables: Table[]}} RunSet  the text is of set_print_verdict */

const BINS = 24;
const CHARTS = [
  ["wall_s", "Wall time", "seconds"],
  ["busy_cores", "Busy cores", "ratio"],
  ["peak_bytes", "Peak memory", "bytes"],
];
const KINDS = [
  ["computing", "As usual"],
  ["mpi", "Stands out"],
  ["written", "Failed"],
];

/** @param {Row} run */
const kindOf = (run) => (run.exit_code !== 0 ? 2 : Number(run.reason !== null));

/** The steps are equal factors if the figures span more than twenty times. @param {Row[]} runs @param {string} key */
function divide(runs, key) {
  const known = runs.filter((run) => run[key] !== null).sort((a, b) => a[key] - b[key]);
  const [least, high] = [known[0]?.[key], known.at(-1)?.[key]];
  const isLog = least > 0 && high > 20 * least;
  const low = isLog ? least : 0;
  const scale = isLog ? Math.log : Number;
  const bins = Array.from({ length: BINS }, () => /** @type {Row[]} */ ([]));
  for (const run of known) {
    const part = (scale(run[key]) - scale(low)) / (scale(high) - scale(low)) || 0;
    bins[Math.min(BINS - 1, Math.floor(BINS * part))].push(run);
  }
  return { low, high, isLog, bins };
}

/** @param {Row[]} runs @param {string[]} chart */
function histogram(runs, [key, title, type]) {
  const { low, high, isLog, bins } = divide(runs, key);
  const write = writers[type];
  const most = largest(bins.map((bin) => bin.length));
  const bars = bins.map((bin, i) => {
    if (!bin.length) return h("span");
    const id = `${key}-${i}`;
    const label = `${counted(bin.length, "run")}, ${write(bin[0][key])} to ${write(bin[bin.length - 1][key])}`;
    const isChosen = state.get("bin") === id;
    const parts = KINDS.map(([colour], kind) => {
      const share = bin.filter((run) => kindOf(run) === kind).length / most;
      return (
        share > 0 &&
        h("i", {
          style: `height: ${100 * share}%; background: var(--${colour})`,
        })
      );
    });
    const click = () => state.go({ bin: isChosen ? "" : id, view: "runs" });
    return h(
      "button",
      {
        id,
        title: label,
        "aria-label": label,
        "aria-pressed": isChosen,
        click,
      },
      ...parts,
    );
  });
  const ends = [write(low), isLog ? "log scale" : "", write(high)].map((text) => h("span", {}, text));
  return h("div", {}, h("h3", {}, title), h("div", { class: "histogram" }, ...bars), note(...ends));
}

/** @param {Table} table @returns {import("sonde/frame.js").Tab} */
function tableTab(table) {
  const columns = table.columns.filter(({ key }) => key !== "exit_code");
  /** @param {HTMLElement} panel */
  const draw = (panel) => {
    const [key, bin] = state.get("bin").split("-");
    const isChart = table.name === "runs" && CHARTS.some(([name]) => name === key);
    const chosen = isChart && divide(table.rows, key).bins[Number(bin)];
    const all = h("button", { id: "all", click: () => state.go({ bin: "" }) }, "Show all");
    fill(
      panel,
      chosen && note(`${counted(chosen.length, "run")} of the chosen bar. `, all),
      fullTable(columns, chosen || table.rows),
      cutNote(table, "sonde report --json"),
    );
  };
  return { name: table.name, title: table.help, draw };
}

/** A heading and its lines, each of which may start with a number. @param {string} paragraph */
function card(paragraph) {
  const [title, ...lines] = paragraph.split("\n");
  const items = lines.map((line) => {
    if (line.startsWith("#")) return h("p", { class: line.startsWith("# ") ? "code faint" : "code" }, line);
    const [, number, text] = line.match(/^ *(?:(\d+\.|\d+ ) )?(.*)/) ?? [];
    return h(
      "p",
      { class: line.startsWith(" ") ? "item" : "" },
      line.startsWith(" ") && h("b", {}, number),
      text,
    );
  });
  return h("section", { class: "card" }, h("h3", {}, title), ...items);
}

/** @param {RunSet} set */
export function show({ failed, text, tables }) {
  const [head, ...paragraphs] = text.trim().split("\n\n");
  const [title, ...details] = head.split("\n");
  const tabs = tabbed(tables.map(tableTab));
  const charts = h("div", { class: "totals" });
  const legend = h(
    "p",
    { class: "legend" },
    "Choose a bar to list its runs.",
    ...KINDS.map(([a, b]) => swatch(a, b)),
  );
  const badge = failed > 0 && h("span", { class: "badge alarm" }, `${count(failed)} failed`);
  document.body.replaceChildren(
    heading(title, badge, details[0]),
    h(
      "main",
      { id: "set" },
      h("section", { class: "card" }, ...details.slice(1).map((line) => h("p", {}, line)), charts, legend),
      h("div", { class: "top" }, ...paragraphs.map(card)),
      tabs.element,
    ),
  );
  state.watch(() => {
    fill(charts, ...CHARTS.map((chart) => histogram(tables[0].rows, chart)));
    tabs.draw();
  });
}
