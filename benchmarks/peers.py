"""Other community detectors, each with its usual settings.

A peer takes a `Task` and a seed and returns a label per node. graph-tool is not on PyPI, so this
file doubles as the script that graph-tool's own Python runs; it imports each library late.
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Task:
    """A graph without direction or loops, and what else a method may know."""

    adjacency: sparse.csr_array
    features: sparse.csr_array | None = None
    k: int | None = None
    known: dict[int, int] | None = None
    """Some nodes' classes."""

    @property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair once, and its weight."""
        upper = sparse.triu(self.adjacency, format="coo")
        return np.column_stack([upper.row, upper.col]), upper.data


def leiden(task: Task, seed: int) -> np.ndarray:
    """igraph's Leiden on modularity, repeated until nothing improves."""
    import random

    import igraph

    random.seed(seed)
    pairs, weights = task.edges
    graph = igraph.Graph(task.adjacency.shape[0], pairs)
    found = graph.community_leiden("modularity", weights=weights, n_iterations=-1)
    return np.array(found.membership)


def infomap(task: Task, seed: int, two_level: bool = False) -> np.ndarray:
    """The top modules of Infomap's hierarchy, or its flat partition, from one trial."""
    from infomap import Infomap

    search = Infomap(two_level=two_level, silent=True, seed=seed + 1)
    search.add_nodes(range(task.adjacency.shape[0]))
    pairs, weights = task.edges
    search.add_links(zip(*pairs.T.tolist(), weights.tolist(), strict=True))
    search.run()
    modules = search.get_modules()
    return np.array([modules[node] for node in range(len(modules))])


def times(matrix: sparse.csr_array, dense):
    """A constant SciPy matrix times a tensor."""
    return _product().apply(matrix, dense)


@cache
def _product() -> type:
    import torch

    class Product(torch.autograd.Function):
        @staticmethod
        def forward(context, matrix, dense):
            context.matrix = matrix
            return torch.from_numpy(matrix @ dense.detach().numpy())

        @staticmethod
        def backward(context, gradient):
            return None, torch.from_numpy(context.matrix.T @ gradient.numpy())

    return Product


def dmon(task: Task, seed: int, epochs: int = 1000) -> np.ndarray:
    """DMoN (Tsitsulin et al. 2023), on sparse matrices, set as its authors run it on Cora.

    One 64-wide GCN layer with a learned skip in place of self-loops, SELU, dropout 0.5 on the
    logits, collapse regularisation 1, Adam at 0.001 and 16 clusters unless k is given. Without
    features its input is the adjacency. Features that are over a fifth full are centred: left as
    they are, their common mean drowns the rest and it learns almost nothing.
    """
    import torch

    torch.manual_seed(seed)
    adjacency = task.adjacency.astype(np.float32)
    inputs = adjacency if task.features is None else task.features.astype(np.float32)
    if inputs.nnz > 0.2 * np.prod(inputs.shape):
        inputs = inputs.toarray()
        inputs -= inputs.mean(axis=0)
    n, k, width = adjacency.shape[0], task.k or 16, 64
    degree, volume = adjacency.sum(axis=1), float(adjacency.sum())
    scale = sparse.diags_array(np.where(degree > 0, degree, 1) ** -0.5)
    normalised = (scale @ adjacency @ scale).tocsr()

    kernel = torch.nn.init.xavier_uniform_(torch.empty(inputs.shape[1], width)).requires_grad_()
    bias, skip = (torch.nn.init.uniform_(torch.empty(width), -1, 1) for _ in range(2))
    bias, skip = (((3 / width) ** 0.5 * vector).requires_grad_() for vector in (bias, skip))
    head = torch.nn.Linear(width, k)
    torch.nn.init.orthogonal_(head.weight)
    torch.nn.init.zeros_(head.bias)

    def logits() -> torch.Tensor:
        hidden = times(inputs, kernel)
        return head(torch.selu(hidden * skip + times(normalised, hidden) + bias))

    optimiser = torch.optim.Adam([kernel, bias, skip, *head.parameters()], lr=0.001)
    for _ in range(epochs):
        soft = torch.dropout(logits(), 0.5, train=True).softmax(dim=1)
        inside = (soft * times(adjacency, soft)).sum()
        chance = (torch.from_numpy(degree) @ soft).square().sum() / volume
        collapse = soft.sum(dim=0).norm() * k**0.5 / n - 1
        optimiser.zero_grad()
        (collapse - (inside - chance) / volume).backward()
        optimiser.step()
    return logits().argmax(dim=1).numpy()


def graph_tool(task: Task, seed: int, model: str, python: str) -> np.ndarray:
    """graph-tool's `dc` (degree-corrected) or `pp` (planted partition) model, run by `python`."""
    with tempfile.TemporaryDirectory() as folder:
        sparse.save_npz(Path(folder, "graph.npz"), task.adjacency)
        subprocess.run([python, "-Wignore", __file__, folder, model, str(seed)], check=True)
        return np.load(Path(folder, "labels.npy"))


def _run_graph_tool(folder: Path, model: str, seed: int) -> None:
    """Weights are exponential edge covariates for `dc`; `pp` has no form that takes them."""
    import graph_tool.all as gt

    gt.seed_rng(seed + 1)
    np.random.seed(seed)  # noqa: NPY002 - graph-tool draws from the global generator too
    task = Task(sparse.csr_array(sparse.load_npz(folder / "graph.npz")))
    pairs, weights = task.edges
    graph = gt.Graph(task.adjacency.shape[0], directed=False)
    weight = graph.new_edge_property("double")
    graph.add_edge_list(np.column_stack([pairs, weights]), eprops=[weight])
    if model == "pp":
        state = gt.minimize_blockmodel_dl(graph, state=gt.PPBlockState)
    else:
        covariates = {"recs": [weight], "rec_types": ["real-exponential"]}
        arguments = covariates if np.ptp(weights) else {}
        state = gt.minimize_blockmodel_dl(graph, state_args=arguments)
    np.save(folder / "labels.npy", state.get_blocks().a)


if __name__ == "__main__":
    _run_graph_tool(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
