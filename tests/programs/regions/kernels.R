# The regions of guard.cpp, from R. The argument is sonde.R.
source(commandArgs(TRUE))

sonde$begin("outer")
for (i in 0:3) {
  tryCatch(
    sonde$region("inner", sonde$region(paste("kernel", i %% 2), stop("failed"))),
    error = function(error) stopifnot(sonde$region("caught", 7) == 7)
  )
}
sonde$end("outer")
cat(sonde$read("inner", "calls"), "\n")
cat(tryCatch(sonde$start("cahce"), error = conditionMessage), "\n")
