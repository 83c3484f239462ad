ones <- matrix(1, 4096, 4096) # ones
Sys.sleep(0.6)
