// The top of a run's page: where the wall time went, and what to try.
import { fill, h, note, swatch } from "sonde/dom.js";
import { bytes, cores, counted, fixed, percent, place, seconds, sum, largest } from "sonde/figures.js";

/** @import {Job} from "sonde/job.js" */

/** Each key is also a colour. */
export const ACTIVITIES = [
  { key: "computing", title: "Computing", phrase: "computing" },
  { key: "mpi", title: "MPI", phrase: "MPI calls" },
  { key: "gpu_wait", title: "GPU wait", phrase: "waiting for the GPU" },
  { key: "io", title: "I/O", phrase: "reading and writing" },
  { key: "starved", title: "No free core", phrase: "waiting for a free core" },
  { key: "waiting", title: "Other waiting", phrase: "waiting" },
];

const USUAL_FINDINGS = 3;

/** @param {string} label @param {string} value @param {string | false} [detail] */
function figure(label, value, detail) {
  return h("div", {}, h("dt", {}, label), h("dd", {}, value, detail && h("small", {}, detail)));
}

/** The mean of the table of devices; null if none of them tells. @param {Job} job */
function meanGpuUse(job) {
  const uses = job.rows("gpus").flatMap((row) => row.utilisation_mean_percent ?? []);
  return uses.length ? sum(uses) / uses.length : null;
}

/** @param {Job} job */
function figures(job) {
  const { run, bounds_s, isNarrowed } = job;
  const { cpu_us, memory_bytes } = run.timelines;
  const wall_s = isNarrowed ? bounds_s[1] - bounds_s[0] : run.wall_s;
  const busy = isNarrowed ? sum(job.within(cpu_us)) / 1e6 / wall_s : (run.cpu_percent.mean ?? NaN) / 100;
  const peak = isNarrowed ? largest(job.within(memory_bytes)) || null : run.memory_bytes.max;
  const gpu = meanGpuUse(job);
  const balance = isNarrowed ? null : run.balance.load_balance_percent;
  return h(
    "dl",
    { class: "figures" },
    figure("Wall time", seconds(wall_s)),
    figure("Cores busy", cores(busy), run.cpu_percent.limit && ` of ${run.cpu_percent.limit / 100}`),
    figure("Peak memory", bytes(peak), run.memory_bytes.limit && ` of ${bytes(run.memory_bytes.limit)}`),
    gpu !== null && figure("GPU use", percent(gpu)),
    balance !== null && figure("Load balance", percent(balance)),
  );
}

/** @param {Job} job */
function division(job) {
  const parts = ACTIVITIES.map((activity) => ({
    ...activity,
    time_s: sum(job.within(job.run.timelines.activities_us[activity.key])) / 1e6,
  }));
  const whole_s = sum(parts.map(({ time_s }) => time_s));
  if (!whole_s) return [h("h2", {}, "The profile ends before its first reading.")];
  const share = (/** @type {{time_s: number}} */ { time_s }) => (100 * time_s) / whole_s;
  const shown = parts.filter((part) => share(part) >= 0.05);
  const most = shown.reduce((a, b) => (b.time_s > a.time_s ? b : a));
  const of = job.isNarrowed ? "this stretch" : "the wall time";
  const bars = shown.map((part) => h("i", { style: `flex: ${share(part)}; background: var(--${part.key})` }));
  const labels = shown.map((part) =>
    h(
      "li",
      { id: `time-${part.key}` },
      swatch(part.key, part.title),
      h("b", {}, percent(share(part))),
      h("small", {}, seconds(part.time_s)),
    ),
  );
  return [
    h("h2", {}, `${fixed(share(most), 0)}% of ${of} went to ${most.phrase}`),
    h("div", { class: "division" }, ...bars),
    h("ul", { class: "parts" }, ...labels),
    job.run.rank_count > 1 && note(`Average of ${counted(job.run.rank_count, "rank")}.`),
  ];
}

/** A sentence, in which each line of the source is a link. @param {Job} job @param {string} text */
function linked(job, text) {
  return text.split(/([^\s(]+:\d+)/).map((part, i) => {
    const href = i % 2 ? job.placeLink(part) : undefined;
    return href ? h("a", { href }, part) : part;
  });
}

/** Those of the summary. @param {Job} job */
export function warnings(job) {
  const element = h("section", {
    class: "card",
    id: "warnings",
    hidden: job.run.warnings.length ? undefined : "",
  });
  const draw = () =>
    fill(
      element,
      job.isNarrowed && note("In the whole run:"),
      ...job.run.warnings.map(({ text, is_alarm }) =>
        h("p", { class: is_alarm ? "alarm" : undefined }, ...linked(job, text)),
      ),
    );
  return { element, draw };
}

/** @param {Job} job @param {import("sonde/data.js").Row} row */
function finding(job, { id, text, advice, file, line, seconds: most_s }) {
  const href = job.sourceLink(file, line);
  return h(
    "li",
    {},
    h("p", {}, ...linked(job, text)),
    advice && h("p", { class: "advice" }, ...linked(job, advice)),
    note(
      typeof most_s === "number" && h("span", {}, `Can save up to ${seconds(most_s)}`),
      file && h(href ? "a" : "span", { href }, place(file, line)),
      h("span", {}, id),
    ),
  );
}

/** @param {Job} job */
export function verdict(job) {
  const time = h("section", { class: "card", id: "verdict" });
  const findings = h("section", { class: "card", id: "findings" });
  const more = h("details");

  function draw() {
    fill(time, ...division(job), figures(job));
    const items = job.run.findings.map((row) => finding(job, row));
    const rest = items.slice(USUAL_FINDINGS);
    const withheld = job.run.findings_withheld;
    fill(more, h("summary", {}, `${rest.length} more`), h("ol", { start: USUAL_FINDINGS + 1 }, ...rest));
    fill(
      findings,
      h("h3", {}, "Worth trying", job.isNarrowed && h("small", {}, " for the whole run")),
      items.length
        ? h("ol", {}, ...items.slice(0, USUAL_FINDINGS))
        : note(withheld ? `No advice: ${withheld}.` : "Sonde has no advice for this run."),
      rest.length > 0 && more,
    );
  }

  return { element: h("div", { class: job.run.findings.length ? "top" : "top calm" }, time, findings), draw };
}
