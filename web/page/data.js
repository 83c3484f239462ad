// The data that `sonde html` puts into the page (src/output/html writes it, and packing.js unpacks it). Unknown figures are null.

/**
 * @typedef {Record<string, any>} Row  as in `sonde report --json`
 * @typedef {{key: string, title: string, type: string}} Column
 *
 * @typedef {{cell: number, unit: number, is_peak: boolean, values: (number | null)[]}} Measure  values by entry
 * @typedef {{key: string, role: string, type: string, cell: number, dividend: number, divisor: number, limit: number}} Role
 *   as in src/analysis/sheet.h
 *
 * @typedef {object} Series  a table's facts over time, in entries: see src/analysis/query/series.h
 * @property {number} grain  steps in an entry
 * @property {number[]} steps  each entry's first
 * @property {number[]} rows  each entry's
 * @property {Measure[]} measures
 * @property {Role[]} roles  of the columns that a stretch has
 * @property {number[]} order  two cells that sort the rows, or 0
 * @property {number[]} [nodes]  by node of the call tree, its row or -1
 * @property {number[]} wholes  by step, the divisor of a ratio that has none
 * @property {number[]} vaguest_us  by the edge before a step, the longest time over which a value was spread across it
 * @property {string | null} caveat
 *
 * @typedef {{state?: string, function: string, file: string | null, line: number | null}} Site
 *
 * @typedef {object} Sites  where a table's rows come from
 * @property {(Site & {row: number})[]} all  the heaviest of each row first
 * @property {number} grain  as in a series
 * @property {number[]} sites  by mark. Only the sites of rows that have several have marks
 * @property {number[]} steps  by mark
 * @property {number[]} levels  by mark, the site's weight in that step: 4 more for each doubling
 *
 * @typedef {object} Table
 * @property {string} name
 * @property {string} help
 * @property {string} tab
 * @property {string} title
 * @property {{order: number, title: string, by: string | null}} [overview]
 * @property {Column[]} columns
 * @property {string | null} [related]  a table whose rows share sites with these
 * @property {Row[]} rows  some or all of `row_count`
 * @property {number} row_count
 * @property {Series} [series]
 * @property {Row[]} [moments]  where threads or ranks were in each step
 * @property {Row[]} [peaks]  the largest rows at the peak of each bin, which is their `step`
 * @property {string} [lack]  why it has none of those
 * @property {Sites} [sites]
 *
 * @typedef {{name: string, module: string | null, kind: string, file: number, line: number}} Func
 *
 * @typedef {object} TreeData
 * @property {number[]} nodes  pairs: parent and frame. Node 0 is the root, and parents come first
 * @property {{func: number, file: number, line: number}[]} frames  with a line only if the file has source
 * @property {number[]} cells  fours: step, node, 1 for a wait or 0 for CPU time, and microseconds
 * @property {Func[]} functions
 * @property {{path: string | null, own: boolean, stale: boolean}[]} files
 * @property {number} folded_stacks
 * @property {number} folded_cpu_us
 *
 * @typedef {(number | null)[]} ByBin
 *
 * @typedef {object} Timelines
 * @property {number[]} edges_us  one more than there are bins
 * @property {number[]} step_edges_us  the same, or in a folded profile some of them
 * @property {Record<string, number[]>} activities_us  by step, means over the ranks
 * @property {ByBin} cpu_us
 * @property {ByBin} memory_bytes
 * @property {ByBin} read_bytes
 * @property {ByBin} written_bytes
 * @property {ByBin} gpu_percent
 * @property {ByBin} gpu_memory_bytes
 *
 * @typedef {object} Heat  rows of `bins` values, by bin or by step, each for `group` of the run's `rank_numbers`
 * @property {number} group
 * @property {number} bins
 * @property {ByBin} values
 *
 * @typedef {object} Matrix
 * @property {number} block  ranks that count as one
 * @property {number[]} cells  fours: sending block, receiving block, bytes and messages
 * @property {Matrix & {series?: Series, lack?: string}} [timed]  whose cells are the rows of its series
 *
 * @typedef {object} Memory
 * @property {TreeData} tree  at the peak, in step 0, with bytes for microseconds
 * @property {{title: string, bytes: number}[]} others  what has no stack
 *
 * @typedef {object} RunParts
 * @property {"run"} page
 * @property {Timelines} timelines
 * @property {TreeData} tree
 * @property {Table[]} tables
 * @property {{file: number, line: number, text: string}[]} sources
 * @property {Row[]} findings
 * @property {{text: string, is_alarm: boolean}[]} warnings  those of the summary
 * @property {number[]} rank_numbers  in order
 * @property {Record<string, Heat>} [heat]
 * @property {Matrix} [matrix]
 * @property {Memory} [memory]
 *
 * @typedef {RunParts & Row} Run  with the job's own keys of the JSON report
 *
 * @typedef {object} Difference
 * @property {"difference"} page
 * @property {string | null} verdict
 * @property {string} text  as `sonde diff` prints it
 * @property {{path: string, command: string, runs: number, sample_us: number}[]} sides
 * @property {TreeData} tree  whose step 0 is before, and step 1 after
 * @property {Table[]} tables
 */

export {};
