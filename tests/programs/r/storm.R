# For so many seconds: errors, deep recursion, collections, and code that is freed and replaced.
recurse <- function(depth) if (depth) recurse(depth - 1) + 1 else 0
fail <- function(depth) if (depth) fail(depth - 1) else stop("as intended")
leave <- function() for (i in 1:20) (function() { on.exit(numeric(1000)); if (i %% 2) return(i); warning("w") })()
make <- function(name) {
  text <- sprintf("function() { for (i in 1:2000) i + 1; %s() }", name)
  compiler::cmpfun(eval(str2lang(text), globalenv()))
}
from_a <- function() for (i in 1:2000) i + 2
from_b <- function() for (i in 1:2000) i + 3

until <- sum(proc.time()[1:2]) + as.numeric(commandArgs(TRUE))
while (sum(proc.time()[1:2]) < until) {
  stopifnot(recurse(300) == 300, inherits(try(fail(50), silent = TRUE), "try-error"))
  suppressWarnings(leave())
  a <- make("from_a")
  a()
  b <- make("from_b")
  b()
  reg.finalizer(new.env(), function(environment) recurse(5))
  rm(a, b)
  if (runif(1) < 0.3) gc(full = FALSE)
}
cat("ok\n")
