import { showDifference } from "sonde/difference.js";
import { data } from "sonde/packing.js";
import { showRun } from "sonde/run.js";
import { showStudy } from "sonde/study.js";

if (data.page === "run") showRun(data);
else if (data.page === "scale") showStudy(data);
else showDifference(data);
