"""The likelihoods of the edges and of each kind of feature, their evidence, and refinement."""
