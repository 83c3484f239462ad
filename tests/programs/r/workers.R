# The arguments are library.R, and "fork" or "cluster".
source(commandArgs(TRUE)[1])
work <- function(item) {
  hot_spot(0.15) # in a worker
}
if (commandArgs(TRUE)[2] == "fork") {
  results <- parallel::mclapply(1:2, work, mc.cores = 2)
} else {
  cluster <- parallel::makeCluster(2)
  parallel::clusterExport(cluster, "hot_spot")
  results <- parallel::parLapply(cluster, 1:2, work)
  parallel::stopCluster(cluster)
}
