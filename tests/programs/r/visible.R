# Prints what a script can see of how it is run.
f <- function(x) { # a comment that keep.source would keep
  for (i in 1:300000) x <- x + 1
  x
}
f(0)
f(0)
print(body(f))
print(attributes(f))
print(typeof(.Internal(bodyCode(f))))
print(sum(as.integer(serialize(f, NULL))))
print(commandArgs())
print(c(sys.nframe(), compiler::enableJIT(-1), getOption("keep.source"), getOption("from.profile")))
print(Sys.getenv(c("R_TESTS", "R_PROFILE", "R_PROFILE_USER", "R_ENABLE_JIT")))
