# A matrix product, one element at a time. docs/guides/slow.md makes it faster.
size <- 400

multiply <- function(a, b) {
  c <- matrix(0, size, size)
  for (i in 1:size) for (j in 1:size) c[i, j] <- sum(a[i, ] * b[, j])
  c
}

a <- matrix(seq_len(size * size) %% 7, size)
cat("trace", sum(diag(multiply(a, a))), "\n")
