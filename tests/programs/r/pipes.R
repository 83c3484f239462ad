# Each stage that has a comment takes a tenth of a second.
library(magrittr)
slow <- function(x, unused) {
  force(x)
  until <- proc.time()[[1]] + 0.1
  while (proc.time()[[1]] < until) for (i in 1:1e4) i
  x
}
slow <- compiler::cmpfun(slow)
environment(slow) <- asNamespace("stats") # so that it has no lines, as a package's function

a <- 1:3 %>%
  slow(1) %>% # middle
  rev() %>%
  slow(2, x = .) %>% # with a dot
  slow # last
b <- 1:3 |>
  slow(3) |> # native middle
  rev() |>
  slow(4) # native last
