# The argument is mpi/plugin.c's library. The package `stats` lends its namespace to a binding's functions.
dyn.load(commandArgs(TRUE)[1])
barrier <- function() .C("meet", PACKAGE = "Rmpi")
environment(barrier) <- asNamespace("stats")

step <- function(turn) {
  barrier() # often
  if (turn %% 3 == 0)
    done <- barrier() # seldom
}
done <- .C("start")
for (turn in 1:300) step(turn)
done <- .C("end")
