// The page of a scaling study.
import { drawCurve, drawStacks } from "sonde/curves.js";
import { fill, h, note, prose, swatch } from "sonde/dom.js";
import { count, counted, sum } from "sonde/figures.js";
import { heading, tabbed } from "sonde/frame.js";
import * as state from "sonde/state.js";
import { cutNote, fullTable } from "sonde/table.js";

/** @import {Row, Table} from "sonde/data.js" */

/**
 * @typedef {object} Study  as in `sonde scale --json`
 * @property {"study"} page
 * @property {string} command
 * @property {string} scaling
 * @property {string | null} remedy
 * @property {string} advice
 * @property {number} least_percent  the efficiency that is worth asking for
 * @property {number} losses_cores
 * @property {Row[]} warnings
 * @property {Row[]} points
 * @property {Row[]} predictions
 * @property {Table[]} tables
 */

const CAUSES = [
  { key: "serial_percent", title: "Serial code", colour: "computing" },
  { key: "imbalance_percent", title: "Imbalance", colour: "memory" },
  { key: "communication_percent", title: "Communication", colour: "mpi" },
  { key: "waiting_percent", title: "Waiting for locks or files", colour: "io" },
  { key: "slower_work_percent", title: "Slower work", colour: "gpu_wait" },
  { key: "startup_percent", title: "Start-up", colour: "waiting" },
  { key: "no_core_percent", title: "No free core", colour: "starved" },
];

/** @param {Study} study @param {Table} table @returns {import("sonde/frame.js").Tab} */
function tableTab({ losses_cores }, table) {
  const words = `Core-seconds that are lost on ${count(losses_cores)} cores. A gain is negative.`;
  /** @param {HTMLElement} panel */
  const draw = (panel) =>
    fill(
      panel,
      table.name !== "counts" && note(words),
      table.rows.length > 0 && fullTable(table.columns, table.rows),
      cutNote(table, "sonde scale --all"),
    );
  return { name: table.name, title: table.help, draw };
}

/** @param {Study} study */
export function show(study) {
  const { command, scaling, points, predictions, warnings, remedy, advice, least_percent } = study;
  const causes = CAUSES.filter(({ key }) => points.some((point) => Math.abs(point[key]) >= 0.5));
  const places = ["speedup", "efficiency", "losses"].map((id) => h("div", { id, style: "min-width: 0" }));
  const tabs = tabbed(study.tables.map((table) => tableTab(study, table)));
  const runs = counted(sum(points.map((point) => point.runs)), "run");
  const [request, ...reasons] = advice.split(/(?<=\.) /);
  const top = h(
    "section",
    { class: "card", id: "verdict" },
    h("h2", {}, request),
    reasons.length > 0 && h("p", {}, reasons.join(" ")),
    remedy && h("p", {}, remedy),
    ...warnings.map(({ text }) => h("p", { class: "alarm" }, ...prose(text))),
    h("div", { class: "totals" }, ...places),
  );
  document.body.replaceChildren(
    heading(command, null, `${scaling === "weak" ? "Weak" : "Strong"} scaling, from ${runs}`),
    h("main", {}, top, tabs.element, h("footer", {}, "Error bars are 95% intervals.")),
  );
  state.watch(() => {
    for (const place of places) fill(place);
    drawCurve(places[0], points, predictions);
    drawCurve(places[1], points, predictions, least_percent);
    drawStacks(places[2], points, causes);
    places[2].append(
      h("div", { class: "legend" }, ...causes.map(({ colour, title }) => swatch(colour, title))),
    );
    tabs.draw();
  });
}
