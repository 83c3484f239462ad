# Usage: oracle.R LIBRARY FUNCTIONS SCRIPT...
# Holds sonde's reading of the scripts against R's, and its lines against the source references of so many
# functions from R's own packages. Prints each disagreement, and then the counts.
arguments <- commandArgs(TRUE)
dyn.load(arguments[1])
counts <- c(statements = 0, words = 0, found = 0)

parse_both <- function(path) {
  statements <- tryCatch(suppressWarnings(parse(path, keep.source = TRUE)), error = function(e) NULL)
  if (!length(statements)) return(NULL)
  if (!.Call("parse_script", path, logical(1))) cat("not parsed:", path, "\n")
  lines <- .Call("find_statements", statements, integer(length(statements)))
  true_lines <- vapply(attr(statements, "srcref"), `[`, 0L, 7)
  for (line in true_lines[lines != true_lines]) cat("other shape:", path, line, "\n")
  counts["statements"] <<- counts["statements"] + length(lines)
  statements
}

block_lines <- function(code) {
  if (!is.call(code)) return(NULL)
  own <- if (identical(code[[1]], quote(`{`))) vapply(attr(code, "srcref")[-1], `[`, 0L, 1)
  c(own, unlist(lapply(as.list(code), function(part) if (!missing(part)) block_lines(part))))
}

# A reference names a statement of a block. sonde may name a later line of it, where a loop or a branch has
# a body without braces, but no line of another such statement.
check_function <- function(name, package) {
  path <- tempfile(fileext = ".R")
  writeLines(deparse(get(name, asNamespace(package)), control = "keepInteger"), path)
  definition <- parse_both(path)
  if (is.null(definition)) return()
  compiled <- compiler::cmpfun(eval(definition[[1]]), list(suppressAll = TRUE))
  code <- tryCatch(.Internal(disassemble(.Internal(bodyCode(compiled)))), error = function(e) NULL)
  index <- Find(function(constant) inherits(constant, "srcrefsIndex"), code[[3]])
  if (is.null(index)) return()
  lines <- .Call("find_instructions", compiled, integer(length(index)))[-1]
  references <- vapply(code[[3]][index[-1] + 1], `[`, integer(2), c(1, 3))
  is_right <- lines == references[1, ] |
    (lines > references[1, ] & lines <= references[2, ] & !lines %in% block_lines(definition[[1]]))
  for (word in which(lines & !is_right))
    cat("wrong line:", package, name, "word", word, "is in", references[, word], "not", lines[word], "\n")
  counts[-1] <<- counts[-1] + c(length(lines), sum(lines > 0))
}

for (path in arguments[-(1:2)]) parse_both(path)

set.seed(1)
functions <- do.call(rbind, lapply(c("base", "stats", "utils", "tools"), function(package) {
  namespace <- asNamespace(package)
  cbind(Filter(function(name) typeof(namespace[[name]]) == "closure", ls(namespace)), package)
}))
for (row in head(sample(nrow(functions)), as.integer(arguments[2])))
  check_function(functions[row, 1], functions[row, 2])
cat(format(counts, scientific = FALSE), "\n")
