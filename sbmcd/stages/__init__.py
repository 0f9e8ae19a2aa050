"""The fitted steps of a model. Each is a frozen class with `fit` and `apply`."""
