# R's randomForest on a table, once for each seed: the out-of-bag accuracy, then each feature's
# unscaled permutation importance. Usage: Rscript forest.R TABLE.csv SEEDS TREES
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE)
for (seed in seq_len(as.integer(arguments[2]))) {
  set.seed(seed)
  forest <- randomForest::randomForest(
    table[names(table) != "answer"], table$answer,
    ntree = as.integer(arguments[3]), importance = TRUE
  )
  importances <- randomForest::importance(forest, type = 1, scale = FALSE)
  cat(mean(forest$predicted == table$answer), importances, "\n")
}
