# A logistic regression with a factor.
set.seed(1)
rows <- 150000
data <- data.frame(x = rnorm(rows), z = runif(rows), group = factor(sample(25, rows, TRUE)))
data$y <- rbinom(rows, 1, plogis(data$x - data$z))
fit <- glm(y ~ x * z + group, binomial, data)
cat(deviance(fit), "\n")
