"""Community detection with a graph neural network and a stochastic block model loss."""

__version__ = "0.1.0"
