"""The experiments of Breiman's "Bagging Predictors", run with the package's public estimators."""
