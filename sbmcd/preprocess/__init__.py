"""Weights, scaling, principal components, smoothing and nearest neighbours."""
