import { loadData } from "sonde/data.js";
import { showDifference } from "sonde/difference.js";
import { showRun } from "sonde/run.js";

const data = await loadData();
if (data.page === "run") showRun(data);
else showDifference(data);
