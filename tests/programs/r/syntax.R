# Each of R's ways to spell something, for oracle.R. It is parsed, and never run.
a <- b <<- c = d; e -> f ->> g
-a^-b**c:d %in% e * f / +g - h < i & !j == k | l && m || n ~ o ? p
~a + b
-a:b + !c + d
a$b@c[1][[2]](3)$"d"$`e f`
base::c(stats:::d, "base"::"c")
x[]; x[, 1]; x[1, , drop = FALSE]; x[[y[1]]]; x[[y[[1]]]]
f(); f(,); f(a = ); f("a" = 1, `b c` = 2, NULL = 3, ... = 4, ..1); "f"(1); f(1)(2)
`names<-`(x, value = 1); "x" <- 1; dt[, a := b]
c(1, 1L, 1., .5, 1e-3, 1E+3L, 0x1F, 0xAp2, 2i, 100000000000000000000, 0.1234567890123456789)
c(TRUE, FALSE, T, NULL, NA, NA_integer_, NA_real_, NA_character_, NA_complex_, Inf, NaN)
c("", 'a"b', "a\"b\\", "\a\b\f\n\r\t\v\ \`", "\101\7\x41\x7", "\u00e9\u{4e2d}\U0001F600\U{41}", "é # no comment")
c(r"(a\b")", R'[a]'  , r"--{a}"}-"}--", "two
lines", "a string that is longer than the sixty-four bytes that are hashed of any text")
größe <- function(a, b = 2, ..., `c d` = function() NULL) a
\(x) x + 1
function(x) y = 1
if (a) b else if (c) d else e
if (a) b
{
  if (a) b

  # a comment
  else c
  if (a) {
  }
  -1; ; 2
  a +
    b
  function(x)
    y
}
(if (a) b
else c)
f(a
  + b, {
    a
    + b
  })
x <- if (a) b else c + 1
a + function(x) x + 1
for (i in a) for (j in b) if (i) next else break
while (a) repeat {}
x |> f() |> g(1, b = 2)
x |>
  f(y = _) -> z
x + y |> (\(a) a)()
