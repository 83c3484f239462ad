# Each way to reach code. The arguments are the folder of library.R, and callback.c's library.
source(file.path(commandArgs(TRUE)[1], "library.R"))
dyn.load(commandArgs(TRUE)[2])
größe()

lazy <- function() {
  tryCatch({
    hot_spot() # in a promise
  }, error = identity)
}
lazy()

interpreted <- function() {
  hot_spot(0.01)
  hot_spot(0.07) # second call
}
interpreted()

print.slow <- function(x) hot_spot()
structure(1, class = "slow") # printed

called_back <- function() hot_spot()
through_c <- function() .Call("call_back", quote(called_back()), environment())
invisible(through_c())

invisible(lapply(1, function(item) hot_spot())) # anonymous

deep <- function(depth) if (depth) deep(depth - 1) else hot_spot()
compiler::cmpfun(deep) -> deep
deep(600)

# Nothing tells these two apart, since each is called by another name.
twin_1 <- function() hot_spot(0.061)
twin_2 <- function() hot_spot(0.061)
alias <- twin_2
alias()

numbers <- runif(1e5)
for (turn in 1:600)
  total <- sum(numbers) # vectorised
for (turn in 1:4) gc() # collects
Sys.sleep(0.4) # sleeps
