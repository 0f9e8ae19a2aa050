"""Times an epoch of the paper's model beside a plain PyTorch Geometric version of it.

    python benchmarks/epoch.py DATA_DIR [--threads N] [--epochs N] [--graphs ...] [--losses ...]
                                        [--cpu-time] [--device cuda]

DATA_DIR has a folder per graph, with `edges.tsv.gz` (node numbers) and `features.npz` (SciPy CSR).
Both versions run in this process on the same threads. A figure is the median epoch after two
that warm up: forward pass, loss, backward pass and Adam's step.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from sbmcd.neural.arrays import as_inputs
from sbmcd.neural.device import resolve_device, use_threads
from sbmcd.neural.encoders.gcn import GCN, propagation
from sbmcd.neural.losses import sbm
from sbmcd.neural.losses.sums import GraphSums
from sbmcd.neural.training import train

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Of torch.jit.script.
    from torch_geometric.nn import GCNConv

HIDDEN, WIDTH, DROPOUT, NEGATIVES = 500, 25, 0.5, 3
LEARNING_RATE, WEIGHT_DECAY, REGULARIZER = 1e-4, 1e-4, 1.0
WARM_UP = 2
GRAPHS = ["cora", "citeseer", "pubmed", "amazon_photo"]


def read(folder: Path) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The symmetric adjacency and the features."""
    features = sparse.csr_array(sparse.load_npz(folder / "features.npz"))
    sources, targets = np.loadtxt(folder / "edges.tsv.gz", dtype=np.int64, usecols=(0, 1)).T
    nodes = features.shape[0]
    arcs = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(nodes, nodes))
    return (arcs + arcs.T).sign().tocsr(), features


class PlainGCN(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = GCNConv(inputs, HIDDEN, cached=True)
        self.norm = nn.BatchNorm1d(HIDDEN)
        self.second = GCNConv(HIDDEN, WIDTH, cached=True)

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        x = self.first(x, adjacency)
        x = functional.dropout(self.norm(x).relu(), DROPOUT, self.training)
        return self.second(x, adjacency).softmax(1)


class PlainGraph:
    """The two losses in ordinary torch, with all that is constant computed once."""

    def __init__(self, adjacency: sparse.csr_array) -> None:
        self.arcs = torch.tensor(np.stack(adjacency.nonzero()), dtype=torch.int64)
        self.degrees = torch.tensor(adjacency.sum(axis=1), dtype=torch.float32)
        self.csr = torch.sparse_coo_tensor(
            self.arcs, torch.ones(adjacency.nnz), adjacency.shape
        ).to_sparse_csr()

    def blocks(self, p: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        counts, sizes = p.T @ (self.csr @ p), p.sum(0)
        theta = counts / torch.outer(sizes, sizes)
        return counts, theta, REGULARIZER * (1 - theta.diagonal()).norm()

    def match(self, p: Tensor) -> Tensor:
        counts, theta, penalty = self.blocks(p)
        return penalty - (counts * theta).sum() / self.arcs.shape[1]

    def poisson_dc(self, p: Tensor) -> Tensor:
        _, theta, penalty = self.blocks(p)
        phi = self.degrees / (p @ (self.degrees @ p / p.sum(0)))
        target = phi[:, None] * p
        source = target @ theta

        def rates(pairs: Tensor) -> Tensor:
            return (source.index_select(0, pairs[0]) * target.index_select(0, pairs[1])).sum(1)

        # Uniform pairs, not checked against the edges: the cheapest sampling in common use.
        negatives = torch.randint(len(p), (2, NEGATIVES * self.arcs.shape[1]), device=p.device)
        positive = rates(self.arcs)
        return (positive - (positive + 1e-15).log()).mean() + rates(negatives).mean() + penalty


def run_plain(
    device: torch.device,
    adjacency: sparse.csr_array,
    features: sparse.csr_array,
    loss: str,
    epochs: int,
    on_epoch: Callable[[], None],
) -> None:
    with device:
        graph, model = PlainGraph(adjacency), PlainGCN(features.shape[1])
        x = torch.tensor(features.toarray(), dtype=torch.float32)
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    for _ in range(epochs):
        optimizer.zero_grad()
        getattr(graph, loss)(model(x, graph.csr)).backward()
        optimizer.step()
        on_epoch()


def run_tuned(
    device: torch.device,
    adjacency: sparse.csr_array,
    features: sparse.csr_array,
    loss: str,
    epochs: int,
    on_epoch: Callable[[], None],
) -> None:
    generator = np.random.default_rng(0)
    model = GCN(features.shape[1], HIDDEN, WIDTH, DROPOUT, generator).to(device)
    model.drops_inputs = False
    x, graph = as_inputs(features, device), propagation(adjacency, device)
    sums = GraphSums(adjacency, generator, device)
    train(
        model,
        lambda: getattr(sbm, loss)(sbm.soft_memberships(model(x, graph)), sums, True, REGULARIZER),
        learning_rate=LEARNING_RATE,
        weight_decay=WEIGHT_DECAY,
        epochs=epochs,
        early_stopping=False,
        on_epoch=on_epoch,
    )


def milliseconds(
    run: Callable[..., None], job: tuple, epochs: int, clock: Callable[[], float]
) -> float:
    ends: list[float] = []
    run(*job, WARM_UP + epochs, lambda: ends.append(clock()))
    return 1000 * float(np.median(np.diff(ends[WARM_UP - 1 :])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--graphs", nargs="+", default=GRAPHS)
    losses = ["match", "poisson-dc"]
    parser.add_argument("--losses", nargs="+", choices=losses, default=losses)
    parser.add_argument("--epochs", type=int, default=10, help="timed epochs of each version")
    parser.add_argument("--threads", type=int, default=numba.config.NUMBA_NUM_THREADS)
    parser.add_argument(
        "--cpu-time", action="store_true", help="count CPU time, for one thread on a busy machine"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    device = resolve_device(options.device, 0)

    def clock() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize()
        return time.process_time() if options.cpu_time else time.perf_counter()

    warnings.filterwarnings("ignore", message="Sparse")
    use_threads(options.threads)

    print(f"{'graph':14}{'loss':12}{'plain ms':>10}{'sbmcd ms':>10}{'speed-up':>10}")
    ratios = []
    for name in options.graphs:
        graph = read(options.data / name)
        for loss in options.losses:
            job = device, *graph, loss.replace("-", "_")
            plain = milliseconds(run_plain, job, options.epochs, clock)
            tuned = milliseconds(run_tuned, job, options.epochs, clock)
            ratios.append(plain / tuned)
            print(f"{name:14}{loss:12}{plain:10.1f}{tuned:10.1f}{ratios[-1]:9.1f}x", flush=True)
    print(
        f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x, "
        f"threads {torch.get_num_threads()}"
    )


if __name__ == "__main__":
    main()
