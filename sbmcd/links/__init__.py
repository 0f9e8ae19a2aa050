"""The chance of an edge under each kind of model, and the pairs where it is highest."""
