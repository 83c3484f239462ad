# Each collection looks at every string. With an argument, the keys are numbers.
keys <- if (length(commandArgs(TRUE))) seq_len(5e5) else paste0("key", seq_len(5e5))
angles <- seq_len(1e6) / 7
until <- proc.time()[[1]] + 0.5
while (proc.time()[[1]] < until) {
  total <- if (is.character(keys)) length(angles * 2) else sum(sin(angles)) # garbage
}
