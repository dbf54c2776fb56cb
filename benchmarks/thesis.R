# CPU seconds of each part of the thesis's protocol, on its own stack: randomForest and e1071.
# Usage: Rscript thesis.R TABLE.csv, where the last column is the class. Prints "part seconds".
suppressMessages({library(randomForest); library(e1071)})
table <- read.csv(commandArgs(TRUE)[1])
x <- scale(as.matrix(table[-ncol(table)]))
y <- factor(table[[ncol(table)]])

fit <- function(kind, x, y, importance = FALSE) {
  if (kind == "forest") return(randomForest(x, y, ntree = 1000, importance = importance))
  svm(x, y, kernel = sub("_svm", "", kind), scale = FALSE, fitted = FALSE)
}

weigh <- function(kind, x, y) {
  model <- fit(kind, x, y, importance = TRUE)
  if (kind == "forest") return(importance(model, type = 1, scale = FALSE))
  if (kind == "linear_svm") return(crossprod(model$coefs, model$SV)^2)
  objective <- function(vectors) {
    crossprod(model$coefs, exp(-model$gamma * as.matrix(dist(vectors))^2) %*% model$coefs) / 2
  }
  objective(model$SV)[1] - sapply(seq_len(ncol(x)), function(i) objective(model$SV[, -i]))
}

pass <- function(kind, rows) {
  alive <- seq_len(ncol(x))
  while (length(alive) > 1) alive <- alive[-which.min(weigh(kind, x[rows, alive], y[rows]))]
}

# One fold of the curve: a fit and a prediction at every subset size.
fold <- function(kind) {
  test <- seq(1, nrow(x), by = 10)
  for (size in seq_len(ncol(x))) {
    part <- x[, seq_len(size), drop = FALSE]
    predict(fit(kind, part[-test, , drop = FALSE], y[-test]), part[test, , drop = FALSE])
  }
}

report <- function(part, run) {
  run()
  cat(part, sum(system.time(for (i in 1:4) run())[1:2]) / 4, "\n")
}

set.seed(0)
bootstrap <- function() unlist(lapply(split(seq_along(y), y), sample, replace = TRUE))
for (kind in c("forest", "linear_svm", "radial_svm")) {
  report(kind, function() pass(kind, seq_along(y)))
  report(paste0(kind, "_bootstraps"), function() pass(kind, bootstrap()))
  report(paste0(kind, "_fold"), function() fold(kind))
}
