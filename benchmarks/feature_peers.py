"""Peers that read features or known labels, each with its usual settings."""

import numpy as np
from peers import Task, leiden
from scipy import sparse


def knn_leiden(task: Task, seed: int, hops: int = 0) -> np.ndarray:
    """Leiden on the 15 nearest neighbours by cosine in 50 principal components, as single-cell
    tools do; counts are first weighted by TF-IDF. With `hops`, the components are averaged so often
    over the graph."""
    from sklearn.decomposition import PCA
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.neighbors import kneighbors_graph

    width = min(50, min(task.features.shape) - 1)
    rows = task.features.astype(float)
    rows = TfidfTransformer().fit_transform(rows) if rows.min() >= 0 else rows
    points = PCA(width, random_state=seed).fit_transform(rows)
    for _ in range(hops):
        points = _propagation(task) @ points
    near = sparse.csr_array(kneighbors_graph(points, 15, metric="cosine"))
    return leiden(Task((near + near.T).sign()), seed)


def supervised_gcn(task: Task, seed: int, epochs: int = 200) -> np.ndarray:
    """Kipf and Welling's GCN on the known nodes: width 16, dropout 0.5, Adam at 0.01 with a weight
    decay of 5e-4, and feature rows of length 1. Without features its input is the identity."""
    import torch
    from peers import times

    torch.manual_seed(seed)
    step, inputs = _propagation(task), task.features
    inputs = sparse.eye_array(step.shape[0]) if inputs is None else inputs.astype(float)
    lengths = np.sqrt(np.maximum(inputs.power(2).sum(axis=1), 1e-12))
    inputs = (sparse.diags_array(1 / lengths) @ inputs).astype(np.float32).tocsr()
    classes, targets = np.unique([*task.known.values()], return_inverse=True)
    first, second = torch.nn.Linear(16, inputs.shape[1]), torch.nn.Linear(16, len(classes))
    torch.nn.init.xavier_uniform_(first.weight)

    def logits(training: bool) -> torch.Tensor:
        hidden = times(step, times(inputs, first.weight)).relu()
        return times(step, second(torch.dropout(hidden, 0.5, training)))

    optimiser = torch.optim.Adam([first.weight, *second.parameters()], 0.01, weight_decay=5e-4)
    for _ in range(epochs):
        optimiser.zero_grad()
        known = logits(True)[[*task.known]]
        torch.nn.functional.cross_entropy(known, torch.tensor(targets)).backward()
        optimiser.step()
    return classes[logits(False).argmax(dim=1).numpy()]


def _propagation(task: Task) -> sparse.csr_array:
    looped = task.adjacency.sign() + sparse.eye_array(task.adjacency.shape[0])
    scale = sparse.diags_array(looped.sum(axis=1) ** -0.5)
    return (scale @ looped @ scale).astype(np.float32).tocsr()
