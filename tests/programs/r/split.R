# The two loops do the same, so only the order of the byte code tells their lines apart. A processor need not
# run them equally fast, so the share that the first really took is printed.
split <- function(count) {
  s <- 0
  start_s <- cpu_s()
  for (i in seq_len(7 * count)) {
    s <- s + sqrt(i) * i # seventy
  }
  middle_s <- cpu_s()
  for (i in seq_len(3 * count)) {
    s <- s + sqrt(i) * i # thirty
  }
  c(middle_s - start_s, cpu_s() - middle_s)
}

x <- function() for (i in 1:3000) i + 1
y <- function() for (i in 1:3000) i + 1
a <- function() x()
b <- function() y()

cpu_s <- function() sum(proc.time()[1:2])
until <- cpu_s() + as.numeric(Sys.getenv("SPLIT_S"))
spent_s <- 0
while (cpu_s() < until) {
  # A fixed length could keep step with the samples.
  spent_s <- spent_s + split(sample(20000:60000, 1))
  for (turn in 1:30) {
    a()
    b()
  }
}
cat(spent_s[1] / sum(spent_s))
