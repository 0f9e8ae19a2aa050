"""The numbers that shape the default's answer. Those that set its effort are in `search/budget.py`.

After each stands another value, and what that does to the mean score of the small graphs of the
suites `attributed` and `featureless` (`benchmarks/constants.py`). Another seed does -1.5 and -0.2.
A constant that a flag brings in is measured on that flag's suites.
"""

# Preparing
LOG_WEIGHT_LIMIT = 3.0  # 6.0: +0.0, +0.3
"""A log weight counts up to this many deviations from the mean."""
COUNT_ZEROS = 0.5  # 0.9: +0.4, +0.0
"""A column that is never negative holds counts if this share of it is 0."""
COMPONENTS = 128  # 32: -0.1, +0.0
"""The most principal components of the features."""
NODES_PER_COMPONENT = 8  # 2: +0.4, +0.0
"""The fewest, since with more components any partition looks distinct."""
VIEW_WIDTH = 32  # 8: -1.2, +0.0
"""The dimensions in which the search clusters features."""
NEIGHBOURS = 10  # 30: +0.4, +0.0
"""Of each point, in the graph of nearest neighbours."""
SMOOTHING_DEPTH = 0.8  # 0.3: -2.0, +0.0
"""The share of a node's smoothed features that comes from its neighbours."""

# The evidence
RATE_SHAPES = (0.25, 1.0, 4.0, 32.0, 1e5)  # (1e5,): -0.5, +0.3
"""Those tried for the Gamma prior of the block rates."""
PSEUDO_COUNTS = (0.25, 1.0, 4.0, 32.0)  # (1.0,): +0.3, +0.0
"""The strengths tried for a Dirichlet prior, per column."""
PRIOR_EDGES = 3.0  # 30.0: +0.0, -0.2
"""A mean weight is shrunk as if there were this many more edges of the usual weight."""
VARIANCE_FLOOR = 1e-3  # 0.1: +0.0, +0.0
"""The least share of a variance that communities leave unexplained."""
NAMING_SHARE = 0.8  # 1.0: +0.3, -2.8
"""Of the cost of naming, what the edges must pay when partitions are compared."""

# The search
PRICE_OF_DOUBT = 1.2  # 0.0: -16.4, -3.3
"""Under full doubt, a candidate's worth falls as this power of its number of communities."""
AGREEMENT_POWER = 0.5  # 0.0: -0.6, -1.5
"""It rises as this power of the searches' agreement on it."""
VOTE_POWER = 4.0  # 0.0: -0.4, -0.2
"""A search's vote on a candidate falls as this power of what it gains against that one."""
REACH = 1.5  # 99.0: +0.0, +0.0
"""It has no vote on a candidate whose entropy exceeds all of its own by this much."""
PEAK = 0.95  # 1.0: +0.0, +0.3
"""Doubt is read from the candidates that have this share of the highest gain."""
LEAST_GAIN = 0.2  # 0.5: -3.6, +0.0
"""A candidate with less than this share of it explains too little, however well agreed."""
BREADTH = 0.7  # 0.0: +0.0, -0.3
"""Candidates within about this times doubt^2 of the most log worth choose their most typical."""
SAME = 0.98  # 0.9: +0.0, -1.4
"""The ARI from which two searches have found the same."""
REPRODUCIBLE = 0.8  # 1.0: +0.0, -5.0
"""The agreement from which an answer is taken without proof."""
STRAY = 0.25  # 1e-09: +0.0, +0.4
"""A component under this share of the largest one's size is searched apart from it."""
LEVEL_CLOSENESS = 3.0  # 1.0: -1.5
"""A level stands for a candidate by this power of their ARI."""
STABLE = 0.8
"""Below this stability the verdict calls the borders arbitrary."""

# Overlap
JOIN_SHAPE = 10.0  # 1.0: +0.0, +0.2
"""Of the Gamma spread in how many links a node has to a further community of its own."""
JOIN_FEATURE_WEIGHT = 0.3  # 0.0: -0.1, +0.0
"""The features' log odds of such a membership count this much."""
CORE_DENSITY = 0.5  # 0.25: +0.2, -3.1
"""A core has this share of its pairs linked, in a community that has less."""
CORE_SHARE = 0.4  # 0.0: -0.1, -0.9
"""This share of its members' links stays inside it."""
FALSE_CORES = 0.3  # 0.1: +0.0, -0.1
"""The false discovery rate that cores are held to."""

# What the user knows; measured on all the graphs of `known`
SPREAD_WEIGHT = 0.3  # 0.0: +0.6
"""Of the labels that spread along the edges, beside the candidates' votes and the features'.
They break the tie where two groups share a community."""
KNOWN_RIDGE = 0.2  # 1e6: -0.7
"""The penalty of the regression on the features, per known node of a group."""
CLAIM = 0.25
"""A group claims a community where its known nodes are over this times as dense as at home."""
VOTED_LOSS_WEIGHT = 0.3  # 0.0: -0.3
"""Of the cross-entropy on the start's labels, where that on the known nodes' counts 1."""
CERTAIN = 0.9
"""The stability that a community needs to replace those of an earlier answer."""

# Training
LOYALTY = 2.0  # 6.0: -0.6, +0.4
"""The start's log odds for a node's own community."""
NEIGHBOUR_WEIGHT = 0.5  # 0.0: -0.1, -0.1
"""The weight of its neighbours' communities in those odds."""
FEATURE_LOSS_WEIGHT = 3.0  # 0.0: -1.0, +0.0
"""In the loss, the features count this many times their share of the evidence."""
TOLERANCE = 0.2  # 0.0: -0.7, +0.0
"""Under full doubt, a network may give up this share of the features' evidence."""
SLACK = 0.01  # 0.1: +0.6, +0.0
"""A loss of this share of the evidence is taken for none."""

# Refining
EDGE_POWER = 3.0  # 0.0: -0.3, +0.0
"""The edges count as this power of their share of the evidence."""
FEATURE_WEIGHT = 0.1  # 1.0: -0.2, +0.0
"""The features count this many times theirs."""
RIDGE = 0.02  # 0.2: -0.1, +0.0
"""Added to the covariance within communities, which a category can bring to 0."""
ANCHOR = 0.5  # 0.0: +0.0, -0.1
"""The weight of the network's logits. Saved models rely on it."""
SUREST = 6.0  # 1.0: +0.0, +0.1
"""The most log odds that those can hold against the block model. Saved models rely on it."""
