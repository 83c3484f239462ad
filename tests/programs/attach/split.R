# Spends 75 and 25% of its time in two functions, for ever.
spin <- function(steps) {
  total <- 0
  for (step in seq_len(steps)) total <- total + step %% 7
  total
}
most <- function() spin(60000) + 1
rest <- function() spin(20000) + 1
invisible(most() + rest() + most() + rest())
cat("ready\n")
repeat {
  most() # most
  rest()
}
