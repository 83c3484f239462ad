# `packages.R CASE` has a fault. With `repaired` it does the same work, changed as the advice says.
is_repaired <- length(commandArgs(TRUE)) > 1

growing <- function() {
  piece <- data.frame(id = 1:100, value = 1:100 / 2)
  all <- piece
  pieces <- list()
  for (i in 1:900) {
    if (is_repaired) pieces[[i]] <- piece
    else all <- rbind(all, piece) # growing
  }
  if (is_repaired) do.call(rbind, pieces) else all
}

by_rows <- function() {
  suppressMessages(library(dplyr))
  d <- data.frame(x = sin(1:80000), y = cos(1:80000))
  if (is_repaired) return(mutate(d, z = pmax(x, y) + ifelse(x > 0, 1, 0)))
  d %>%
    rowwise() %>%
    mutate(z = max(x, y) + if (x > 0) 1 else 0) %>% # by_rows
    ungroup()
}

models <- function() {
  for (i in 1:2200) lm(dist ~ speed, cars)
}

workers <- function() {
  task <- function(number) for (i in seq_len(if (number %% 2) 1500 else 10)) sum(sin(1:1e4))
  parallel::mclapply(1:8, task, mc.cores = 2, mc.preschedule = !is_repaired) # workers
}

invisible(get(commandArgs(TRUE)[1])())
