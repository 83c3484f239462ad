# Usage: interrupted.R LIBRARY LEVELS IDLE_THREADS [RPROF_INTERVAL]
# Prints the share of its time that R loses to interruptions. LIBRARY is built from r_gaps.c, and the script
# LEVELS defines level_0, which calls measure from the depth wanted.
arguments <- commandArgs(TRUE)
note_gap <- getNativeSymbolInfo("note_gap", dyn.load(arguments[1]))$address
source(arguments[2], keep.source = length(arguments) > 3)
invisible(.C("start_idle_threads", as.integer(arguments[3])))

lost_share <- function() {
  total <- 0
  for (step in 1:50000) {
    for (i in 1:10) {
      total <- total + i * 2
    }
    .Call(note_gap, NULL)
  }
  .C("take_lost_share", share = 0)$share
}
measure <- function() cat(median(replicate(15, lost_share())), "\n")

if (length(arguments) > 3) Rprof("Rprof.out", interval = as.numeric(arguments[4]), line.profiling = TRUE)
level_0()
