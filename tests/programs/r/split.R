# The two loops do the same, so only the order of the byte code tells their lines apart.
split <- function(count) {
  s <- 0
  for (i in seq_len(7 * count)) {
    s <- s + sqrt(i) * i # seventy
  }
  for (i in seq_len(3 * count)) {
    s <- s + sqrt(i) * i # thirty
  }
  s
}

x <- function() for (i in 1:3000) i + 1
y <- function() for (i in 1:3000) i + 1
a <- function() x()
b <- function() y()

cpu_s <- function() sum(proc.time()[1:2])
until <- cpu_s() + as.numeric(Sys.getenv("SPLIT_S"))
while (cpu_s() < until) {
  split(20000)
  for (turn in 1:10) {
    a()
    b()
  }
}
