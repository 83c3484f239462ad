hot_spot <- function(seconds = 0.06) {
  until <- sum(proc.time()[1:2]) + seconds
  while (sum(proc.time()[1:2]) < until)
    for (i in 1:20000) i + 1 # hot
}

größe <- function() 计算()
计算 <- function() hot_spot()
