# Growth curves of plants: a logistic curve with a bootstrap, a model of survival, and a smoother.
# The argument is the number of draws for the bootstrap.
draws <- as.integer(commandArgs(trailingOnly = TRUE))
set.seed(1)
plants <- expand.grid(day = 1:30, plant = 1:400)
plants$plot <- factor(plants$plant %% 20)
plants$height <- 50 / (1 + exp((12 - plants$day) / 3)) + rnorm(nrow(plants), sd = 2)
plants$wilted <- rbinom(nrow(plants), 1, plogis(plants$day / 10 - plants$height / 20))

by_plant <- split(plants, plants$plant)
curve_of <- function(rows) {
  coef(nls(height ~ top / (1 + exp((middle - day) / width)), rows, list(top = 40, middle = 10, width = 2)))
}
curves <- replicate(draws, curve_of(do.call(rbind, sample(by_plant, replace = TRUE))))
print(apply(curves, 1, quantile, c(0.025, 0.975)))
print(anova(glm(wilted ~ splines::ns(day, 4) * plot + height, binomial, plants), test = "Chisq"))
print(loess(height ~ day, plants[1:3000, ])$s)
