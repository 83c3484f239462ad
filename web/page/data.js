// The data that `sonde html` puts into the page (src/output/html writes it, and packing.js unpacks it). Unknown figures are null.

/**
 * @typedef {Record<string, any>} Row  as in `sonde report --json`
 * @typedef {{key: string, title: string, type: string}} Column
 *
 * @typedef {{key: string, unit: number, is_peak: boolean, values: (number | null)[]}} Measure  values by cell
 * @typedef {{key: string, dividend: string, divisor: string | null, scale: number}} Quotient
 *
 * @typedef {object} Series  how a table's figures fell over time, in cells: see src/output/html/series.h
 * @property {number} grain  steps in a cell
 * @property {number[]} steps  each cell's first
 * @property {number[]} rows  each cell's
 * @property {Measure[]} measures
 * @property {Quotient[]} quotients
 * @property {number[]} wholes  by step, the divisor of a quotient that has none
 * @property {number[]} vaguest_us  by the edge before a step, the longest time over which a value was spread across it
 * @property {string | null} caveat
 *
 * @typedef {object} Table
 * @property {string} name
 * @property {string} help
 * @property {Column[]} columns
 * @property {Row[]} rows  the first of `row_count`
 * @property {number} row_count
 * @property {Series} [series]
 * @property {Row[]} [moments]  where threads or ranks were in each step
 * @property {string} [lack]  why it has neither
 *
 * @typedef {{name: string, module: string | null, kind: string, file: number, line: number}} Func
 *
 * @typedef {object} TreeData
 * @property {number[]} nodes  pairs: parent and frame. Node 0 is the root, and parents come first
 * @property {number[]} frames  threes: function, file and line. Line -1 stands for folded lines of the user's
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
 * @typedef {object} Heat  rows of `bins` values, by bin or by step, each for `group` ranks, from the rank `first` on
 * @property {number} first
 * @property {number} last
 * @property {number} group
 * @property {number} bins
 * @property {ByBin} values
 *
 * @typedef {object} Matrix
 * @property {number} block  ranks that count as one
 * @property {number[]} cells  fours: sending block, receiving block, bytes and messages
 * @property {Matrix & {series?: Series, lack?: string}} [timed]  whose cells are the rows of its series
 *
 * @typedef {object} RunParts
 * @property {"run"} page
 * @property {Timelines} timelines
 * @property {TreeData} tree
 * @property {Table[]} tables
 * @property {{file: number, line: number, text: string}[]} sources
 * @property {Row[]} region_lines  the hottest line inside the regions of each name
 * @property {Row[]} findings
 * @property {Record<string, Heat>} [heat]
 * @property {Matrix} [matrix]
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
