import numpy as np
import pytest
import torch
from scipy import sparse
from torch import nn

from sbmcd.neural.device import use_threads
from sbmcd.neural.primitives import activation, rates
from sbmcd.neural.primitives.activation import NormReluDropout
from sbmcd.neural.primitives.dropout import dropout, keep_mask
from sbmcd.neural.primitives.pairs import Term, sum_over_pairs
from sbmcd.neural.primitives.rates import Pairs, pair_rates
from sbmcd.neural.primitives.sparse import SparseMatrix, chain_product

# Either side of every change of vector size, and of the way.
WIDTHS = [1, 2, 3, 4, 5, 8, 9, 16, 17, 25, 32, 33, 63, 64, 65, 127, 128, 131, 300]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("shape", "density"), [((600, 700), 0.2), ((50, 900), 0.002), ((3, 4), 0)])
def test_sparse_product_and_gradient(path, rng, shape, density, threads):
    use_threads(threads)
    matrix = sparse.random_array(shape, density=density, rng=rng, format="csr")
    ours = SparseMatrix.from_scipy(matrix, path.device, path.dtype)
    for width in WIDTHS if threads == 1 else [25, 300]:
        dense, above = rng.normal(size=(shape[1], width)), rng.normal(size=(shape[0], width))
        x = path.tensor(dense, grad=True)
        product = ours @ x
        product.backward(path.tensor(above))
        path.check(product, matrix @ dense)
        path.check(x.grad, matrix.T @ above)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rate", [0, 0.5])
@pytest.mark.parametrize(
    ("shape", "width"), [((1100, 1200), 500), ((1, 2000), 301), ((30, 9000), 70), ((90, 80), 132)]
)
def test_sparse_product_with_rows_of_every_length(rng, shape, width, rate, threads):
    """Of several bands and tiles, of one band, too narrow for tiles, and of one tile."""
    use_threads(threads)
    densities = rng.uniform(-0.2, 0.5, (shape[0], 1)) if shape[0] > 1 else 0.5
    matrix = sparse.csr_array(rng.normal(size=shape) * (rng.random(shape) < densities))
    dense, above = rng.normal(size=(shape[1], width)), rng.normal(size=(shape[0], width))
    results = []
    for dtype in (torch.float32, torch.float64):
        ours = dropout(SparseMatrix.from_scipy(matrix, dtype=dtype), rate, np.random.default_rng(1))
        x = torch.tensor(dense, dtype=dtype, requires_grad=True)
        product = ours @ x
        product.backward(torch.tensor(above, dtype=dtype))
        results.append([product.float(), x.grad.float()])
    torch.testing.assert_close(*results, rtol=0, atol=1e-3)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("width", [7, 128, 300])
@pytest.mark.parametrize(("height", "middle", "inner"), [(700, 1300, 1100), (5, 0, 4), (0, 3, 4)])
def test_a_chain_of_products_and_its_gradient(path, rng, height, middle, inner, width, threads):
    use_threads(threads)
    left, right = (
        sparse.csr_array(rng.normal(size=shape) * (rng.random(shape) < 0.1))
        for shape in ((height, middle), (middle, inner))
    )
    dense, above = rng.normal(size=(inner, width)), rng.normal(size=(height, width))
    x = path.tensor(dense, grad=True)
    ours = [SparseMatrix.from_scipy(each, path.device, path.dtype) for each in (left, right)]
    product = chain_product(ours, x)
    product.backward(path.tensor(above))
    assert product.shape == above.shape
    if height:
        path.check(product, left @ (right @ dense))
    path.check(x.grad, right.T @ (left.T @ above))


def test_a_matrix_follows_a_change_of_threads(rng):
    matrix = SparseMatrix.from_scipy(sparse.random_array((600, 1200), density=0.2, rng=rng))
    dense = torch.tensor(rng.normal(size=(1200, 500)), dtype=torch.float32)
    alone = matrix @ dense
    use_threads(2)
    assert torch.equal(matrix @ dense, alone)


def test_unsorted_and_repeated_columns_are_summed_in_a_copy():
    matrix = sparse.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    assert (SparseMatrix.from_scipy(matrix) @ torch.eye(3)).tolist() == [[2, 0, 5]]
    assert matrix.indices.tolist() == [2, 0, 2]


def test_a_product_of_wrong_shapes_is_refused():
    with pytest.raises(ValueError, match="cannot multiply"):
        SparseMatrix.from_scipy(sparse.eye_array(5)) @ torch.ones(4, 2)


@pytest.mark.parametrize("rate", [0, 0.1, 0.25, 0.5, 0.9])
def test_dense_dropout_keeps_the_mean(path, rng, rate):
    dropped = dropout(path.tensor(np.ones((1000, 301))), rate, rng)
    assert float((dropped == 0).double().mean()) == pytest.approx(rate, abs=0.005)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.02)


def test_sparse_dropout_has_one_mask_for_both_passes(path, rng):
    matrix = sparse.random_array((200, 300), density=0.5, rng=rng, format="csr")
    dropped = dropout(SparseMatrix.from_scipy(matrix, path.device, path.dtype), 0.75, rng)
    x = path.tensor(np.eye(300), grad=True)
    seen = dropped @ x
    seen.backward(path.tensor(np.eye(200, 300)))
    kept = seen.detach().cpu().numpy() != 0
    assert kept.sum() / matrix.nnz == pytest.approx(0.25, abs=0.01)
    path.check(seen, 4 * kept * matrix.toarray())
    path.check(x.grad[:, :200], seen.T.cpu())


@pytest.mark.parametrize(
    ("width", "outputs", "rate", "threads"),
    [
        (70, 25, 0.5, 1),
        (500, 3, 0.25, 2),
        (64, 130, 0, 1),
        (5, None, 0.5, 1),
        (1, 1, 0.1, 2),
        (129, 32, 0.9, 2),
        (191, 33, 0.5, 2),
    ],
)
@pytest.mark.parametrize("fused_from", [0, 1000])
def test_fused_activation_equals_torch_layers(
    path, rng, monkeypatch, width, outputs, rate, threads, fused_from
):
    monkeypatch.setattr(activation, "FUSED_WIDTH", fused_from)
    use_threads(threads)
    values = [rng.normal(10, 2, (300, width)), *rng.normal(size=(2, width))]
    values.append(rng.normal(size=(width, outputs)) if outputs else np.eye(width))
    above = rng.normal(size=(300, outputs or width))

    layer = NormReluDropout(width, rate, np.random.default_rng(1)).to(path.device, path.dtype)
    x, weight, bias, matrix = (path.tensor(each, grad=True) for each in values)
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    found = layer(x, matrix) if outputs else layer(x) @ matrix
    found.backward(path.tensor(above))

    keep, scale = keep_mask(x.shape, rate, np.random.default_rng(1), x.device)
    plain = [torch.tensor(each, requires_grad=True) for each in values]
    norm = nn.BatchNorm1d(width, affine=False, momentum=None).double()
    expected = ((norm(plain[0]) * plain[1] + plain[2]).relu() * keep.cpu() * scale) @ plain[3]
    expected.backward(torch.tensor(above))

    path.check(found, expected)
    for ours, theirs in zip((x, layer.weight, layer.bias, matrix), plain, strict=True):
        path.check(ours.grad, theirs.grad)
    evaluated = (norm.eval()(plain[0]) * plain[1] + plain[2]).relu() @ plain[3]
    path.check(layer.eval()(x, matrix), evaluated)


def test_fused_activation_passes_nan_on(rng):
    x = torch.tensor(rng.normal(size=(20, 80)), dtype=torch.float32)
    x[3, 2] = torch.nan
    assert NormReluDropout(80, 0.5, rng)(x, torch.ones(80, 2)).isnan().any()


@pytest.mark.parametrize("threads", [1, 2])
def test_sum_over_pairs_and_gradient(path, rng, random_graph, threads):
    use_threads(threads)
    graph = random_graph(directed=True, weighted=True)
    rows = SparseMatrix.from_scipy(graph, path.device, path.dtype).rows
    pairs, term = Pairs(rows.starts, rows.columns, rows.values), Term(-1, -2, 3, 4)
    for width in WIDTHS if threads == 1 else [25]:
        factors = rng.uniform(0.1, 0.9, (2, 40, width)) / width**0.5
        ours, plain = path.tensor(factors, grad=True), torch.tensor(factors, requires_grad=True)
        found = sum_over_pairs(pairs, *ours, term)
        r, w = (plain[0] @ plain[1].T)[graph.toarray() > 0], torch.tensor(graph.data)
        expected = (-w * r.log() - 2 * (1 - r).log() + 3 * r + 4 * r**2).sum()
        (2 * found).backward()
        (2 * expected).backward()
        path.check(found, expected)
        path.check(ours.grad, plain.grad)


def test_pair_rates_in_chunks_keep_no_row_for_each_pair(path, rng, random_graph, monkeypatch):
    monkeypatch.setattr(rates, "CHUNK_CELLS", 1000)
    graph, factors = random_graph(60, 0.5, directed=True), rng.normal(size=(2, 60, 25))
    rows = SparseMatrix.from_scipy(graph, path.device, path.dtype).rows
    ours, plain = path.tensor(factors, grad=True), torch.tensor(factors, requires_grad=True)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t) or t, lambda t: t):
        found = pair_rates(Pairs(rows.starts, rows.columns, rows.values), *ours)
    assert sum(each.numel() for each in kept) <= factors.size + 2 * graph.nnz
    expected = (plain[0] @ plain[1].T)[graph.toarray() > 0]
    found.square().sum().backward()
    expected.square().sum().backward()
    path.check(found, expected)
    path.check(ours.grad, plain.grad)
