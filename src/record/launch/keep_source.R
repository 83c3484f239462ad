# For `sonde --r-lines`. R runs the file that R_TESTS names before any profile, which stays as it is.
options(keep.source = TRUE)
if (nzchar(Sys.getenv("SONDE_R_TESTS"))) source(Sys.getenv("SONDE_R_TESTS"))
