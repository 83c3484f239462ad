# A triple loop beside BLAS, which Rprof watches too.
by_loops <- function(a, b) {
  n <- nrow(a)
  c <- matrix(0, n, n)
  for (i in 1:n) {
    for (j in 1:n) {
      for (k in 1:n) {
        c[i, j] <- c[i, j] + a[i, k] * b[k, j] # inner
      }
    }
  }
  c
}
by_blas <- function(a, b) {
  a %*% b # blas
}

small <- matrix(runif(60^2), 60)
large <- matrix(runif(150^2), 150)
cpu_s <- function() sum(proc.time()[1:2])
Rprof("Rprof.out", interval = 0.004, line.profiling = TRUE)
until <- cpu_s() + 4 # Rprof is held to the tick, and it takes 1,000 samples to be sure of 5 points
while (cpu_s() < until) {
  by_loops(small, small)
  by_blas(large, large)
}
Rprof(NULL)
