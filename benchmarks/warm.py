"""Prints the seconds of sbmcd and of igraph's Leiden, from an array of edges in a warm process.

python benchmarks/warm.py EDGES
"""

import sys
from timeit import repeat

import igraph
import numpy as np

from sbmcd import CommunityDetector

if __name__ == "__main__":
    edges = np.loadtxt(sys.argv[1], int)
    for job in (
        lambda: CommunityDetector().fit(edges),
        lambda: CommunityDetector(epochs=0).fit(edges),
        lambda: igraph.Graph(edges=edges).community_leiden("modularity"),
    ):
        print(min(repeat(job, number=1, repeat=5)))
