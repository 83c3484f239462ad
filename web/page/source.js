// Source, with the time on each line.
import { h, note } from "sonde/dom.js";
import { count, counted, largest, percent, seconds, sum, tabledSeconds } from "sonde/figures.js";
import { foldedNote } from "sonde/flame.js";
import { matchesSearch, searched } from "sonde/frame.js";
import * as state from "sonde/state.js";
import { cutNote } from "sonde/table.js";

/** @import {Row} from "sonde/data.js" */
/** @import {Job} from "sonde/job.js" */

/** Of a longer file, only those nearest the chosen line are shown. */
const MOST_LINES = 200;
const MOST_COLUMNS = 400;

/** @param {Row} row */
const workOf = (row) => (row.self_s ?? 0) + (row.worker_s ?? 0);

/** By file, and then by line. @param {Job} job */
function timesByFile(job) {
  /** @type {Map<number, Row>[]} */
  const files = job.texts.map(() => new Map());
  const own = job.run.tree.files.map((file) => file.own);

  // A line of the user's has the time of what it inlines and of the libraries it calls, as in "Your lines".
  for (const [name, isOwn] of /** @type {const} */ ([
    ["own-lines", true],
    ["lines", false],
  ])) {
    for (const row of job.rows(name)) {
      const file = job.fileIds.get(row.file) ?? 0;
      if (own[file] === isOwn) files[file].set(row.line, row);
    }
  }
  for (const { file, line, time_s } of job.rows("waits")) {
    const lines = files[job.fileIds.get(file) ?? 0];
    lines.set(line, { ...lines.get(line), waited_s: (lines.get(line)?.waited_s ?? 0) + time_s });
  }
  return files;
}

/** @param {number} number @param {string} text @param {Row} times @param {boolean} isChosen @param {number} hottest_s */
function sourceRow(
  number,
  text,
  { self_s, self_percent, total_s, worker_s, waited_s, count: runs },
  isChosen,
  hottest_s,
) {
  const figure = (/** @type {string} */ shown) => h("td", { class: "number" }, shown);
  const work_s = workOf({ self_s, worker_s });
  const code = text.length > MOST_COLUMNS ? `${text.slice(0, MOST_COLUMNS)}…` : text;
  return h(
    "tr",
    {
      id: isChosen ? "chosen" : undefined,
      style: work_s ? `--heat: ${Math.sqrt(work_s / hottest_s)}` : undefined,
    },
    h(
      "td",
      { class: "number bar", style: `--share: ${self_percent ?? 0}%` },
      self_s ? percent(self_percent) : "",
    ),
    ...[self_s, total_s, worker_s, waited_s].map((time_s) => figure(time_s ? tabledSeconds(time_s) : "")),
    h("td", { class: "runs" }, typeof runs === "number" && `×${count(runs)}`),
    h("td", { class: "number faint" }, String(number)),
    h("td", { class: "code" }, searched() && matchesSearch(text) ? h("mark", {}, code) : code),
  );
}

/** How many lines match the search, and the way to the next. @param {number[]} found @param {number} chosen */
function matches(found, chosen) {
  const next = () => state.amend({ line: found.find((line) => line > chosen) ?? found[0] });
  return [
    h("span", { id: "found" }, `Found: ${counted(found.length, "line")}`),
    found.length > 0 && h("button", { id: "next", click: next }, "Next"),
  ];
}

/** @param {Map<number, string>} texts @param {Map<number, Row>} times @param {number} chosen @param {number} hottest_s */
function listing(texts, times, chosen, hottest_s) {
  const all = [...texts.keys()];
  const first = Math.max(0, all.findIndex((number) => number >= chosen) - MOST_LINES / 2);
  const numbers = all.slice(first, first + MOST_LINES);
  /** @param {number | undefined} line @param {string} text */
  const gap = (line, text) =>
    h(
      "tr",
      { class: "gap" },
      h("td", { colspan: 7 }),
      h("td", {}, line ? h("a", { href: state.link({ line }) }, text) : text),
    );
  const rows = numbers.flatMap((number, i) => [
    i > 0 && numbers[i - 1] < number - 2 && gap(undefined, "⋯"),
    sourceRow(number, texts.get(number) ?? "", times.get(number) ?? {}, number === chosen, hottest_s),
  ]);
  const titles = ["self %", "self", "total", "workers", "waited", "", "line"].map((title) =>
    h("th", { class: title && "number" }, title),
  );
  const later = all[first + MOST_LINES];
  const body = h(
    "tbody",
    {},
    first > 0 && gap(all[first - 1], "Earlier lines"),
    ...rows,
    later > 0 && gap(later, "Later lines"),
  );
  return h(
    "div",
    { id: "listing", tabindex: 0 },
    h("table", {}, h("thead", {}, h("tr", {}, ...titles, h("th"))), body),
  );
}

/** @param {HTMLElement} panel @param {Job} job */
export function drawSource(panel, job) {
  const times = job.once("source", () => timesByFile(job));
  const timeOf = job.mostlyWaits ? (/** @type {Row} */ row) => row.waited_s ?? 0 : workOf;
  const files = job.run.tree.files
    .map((file, id) => ({
      ...file,
      id,
      time_s: sum([...times[id].values()].map(timeOf)),
    }))
    .filter(({ id }) => job.texts[id].size)
    .sort((a, b) => Number(b.own) - Number(a.own) || b.time_s - a.time_s);
  const file = files.find(({ id }) => id === Number(state.get("file"))) ?? files[0];
  const options = files.map(({ id, path, time_s }) =>
    h("option", { value: id, selected: id === file.id ? "" : undefined }, `${path}  (${seconds(time_s)})`),
  );
  const change = () => state.go({ file: picker.value, line: "" });
  const picker = h("select", { id: "file", "aria-label": "File", change }, ...options);
  const [texts, rows] = [job.texts[file.id], [...times[file.id]]];
  const found = searched() ? [...texts].filter(([, text]) => matchesSearch(text)).map(([line]) => line) : [];
  const hottest_s = largest(rows.map(([, row]) => workOf(row)));
  const longest_s = largest(rows.map(([, row]) => timeOf(row)));
  const hottest = rows.find(([, row]) => longest_s > 0 && timeOf(row) === longest_s)?.[0] ?? 0;
  const chosen = Number(state.get("line")) || found[0] || hottest;
  const scroller = listing(texts, times[file.id], chosen, hottest_s);
  const lines = job.table(file.own ? "own-lines" : "lines");
  const left = job.run.sources_left_out;
  panel.append(
    h(
      "div",
      { class: "toolbar" },
      picker,
      ...(searched() ? matches(found, chosen) : []),
      file.stale &&
        h("span", { class: "alarm" }, "This file is newer than its binary, so lines may have moved."),
    ),
    scroller,
    (job.isNarrowed
      ? foldedNote(job.tree, job.run.samples.cpu_s)
      : lines && cutNote(lines, "sonde annotate")) || "",
    left ? note(`${counted(left, "excerpt")} of source did not fit into the page.`) : "",
  );
  scroller.scrollTop = (document.getElementById("chosen")?.offsetTop ?? 0) - scroller.clientHeight / 2;
}
