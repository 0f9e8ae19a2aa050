import json
import pickle

import numpy as np
import pytest
from scipy import sparse
from torch_geometric import datasets

from benchmarks.paper import runs
from benchmarks.paper.__main__ import main
from benchmarks.paper.graphs import GRAPHS, SBM, Sources
from benchmarks.paper.plan import PAPER_LOSSES, PARTS, Run, plan
from benchmarks.paper.tables import published
from sbmcd.config.generate import GenerateOptions
from sbmcd.synthetic.planted import generate

GRAPH, TRUTH = generate(GenerateOptions(k=3, nodes=600, avg_degree=8, mixing=0.1, feature_dim=6))
FEATURES = sparse.csr_array(GRAPH.features.matrix > 0, dtype=np.float32)
ONE_WAY = sparse.csr_array(sparse.triu(GRAPH.adjacency) + sparse.eye_array(GRAPH.nodes))
NEIGHBOURS = [row.tolist() for row in np.split(ONE_WAY.indices, ONE_WAY.indptr[1:-1])]


def arrays(prefix, matrix):
    return {prefix + part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}


def write_folder(root):
    (folder := root / "cora").mkdir()
    np.savetxt(folder / "edges.tsv.gz", np.column_stack(ONE_WAY.nonzero()), "%d")
    np.savetxt(folder / "labels.tsv.gz", np.column_stack(TRUTH.matrix.nonzero()), "%d")
    sparse.save_npz(folder / "features.npz", FEATURES)
    (folder / "about.json").write_text(json.dumps({"nodes": GRAPH.nodes}))


def write_nocd(root):
    parts = arrays("adj_matrix.", ONE_WAY) | arrays("attr_matrix.", FEATURES)
    np.savez(root / "mag_cs.npz", **parts, **arrays("labels.", TRUTH.matrix), metadata=None)


def write_amazon(root):
    (raw := root / "Amazon/Photo/raw").mkdir(parents=True)
    parts = arrays("adj_", ONE_WAY) | arrays("attr_", FEATURES)
    np.savez(raw / "amazon_electronics_photo.npz", **parts, labels=TRUTH.labels)


def write_planetoid(root):
    (raw := root / "Planetoid/PubMed/raw").mkdir(parents=True)
    parts = {"graph": dict(enumerate(NEIGHBOURS))}
    for prefix, rows in ("", slice(20)), ("all", slice(550)), ("t", slice(550, None)):
        parts |= {f"{prefix}x": FEATURES[rows], f"{prefix}y": TRUTH.matrix[rows].toarray()}
    for name, part in parts.items():
        (raw / f"ind.pubmed.{name}").write_bytes(pickle.dumps(part))
    np.savetxt(raw / "ind.pubmed.test.index", np.arange(550, 600), "%d")


def write_wiki(root):
    (raw := root / "WikiCS/raw").mkdir(parents=True)
    mask = [True] * GRAPH.nodes
    parts = dict.fromkeys(("train_masks", "val_masks", "stopping_masks"), (mask,))
    parts |= {"features": FEATURES.toarray().tolist(), "labels": TRUTH.labels.tolist()}
    (raw / "data.json").write_text(json.dumps(parts | {"links": NEIGHBOURS, "test_mask": mask}))


@pytest.fixture
def trials(monkeypatch):
    """The runs that were asked for. Each scores 50 plus its seed, and nothing is trained."""

    def measure(run, *_):
        run.comparison()
        asked.append(run)
        return runs.Outcome(50 + run.seed, 40, 3, 10, 0.1, 1)

    asked = []
    monkeypatch.setattr(runs, "_measure", measure)
    monkeypatch.setattr(Sources, "loader", lambda *_: tuple)
    return asked


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("benchmarks.paper.__main__.write_figures", lambda *_: None)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("cora", write_folder),
        ("mag_cs", write_nocd),
        ("amazon_photo", write_amazon),
        ("pubmed", write_planetoid),
        ("wiki_cs", write_wiki),
    ],
)
def test_every_source_gives_the_same_graph(name, write, tmp_path, monkeypatch):
    for kind in (datasets.Amazon, datasets.Planetoid, datasets.WikiCS):
        monkeypatch.setattr(kind, "download", lambda _: pytest.fail("tried to download"))
    write(tmp_path)
    graph, truth = Sources(tmp_path, tmp_path).loader(name)()
    assert graph.ids == truth.ids == GRAPH.ids
    assert (graph.adjacency != GRAPH.adjacency).nnz == (truth.matrix != TRUTH.matrix).nnz == 0
    assert (graph.features.matrix != FEATURES).nnz == 0


def test_real_trials_fill_their_cells_and_absent_graphs_are_named(tmp_path, capsys, no_figures):
    write_folder(tmp_path)
    write_nocd(tmp_path)
    words = f"{tmp_path} table3 table4 --data {tmp_path} --trials 1 --losses match --threads 1"
    main([*words.split(), "--set", "epochs=20", "hidden=16", "learning-rate=0.05", "max-k=3"])
    cora, mag = runs.read_log(tmp_path / "runs.jsonl").values()
    text = (tmp_path / "tables.md").read_text()
    assert cora.nmi > 50 and cora.epochs == 20
    assert f"| `match` | {cora.nmi:.1f} (39.7) | {cora.f1:.1f} (30.3) |" in text
    assert f"| `match` | {mag.nmi:.1f} (38.9) | {mag.f1:.1f} (42.1) |" in text
    assert "Not run: MAG-Chem, MAG-Eng, MAG-Med." in text and "wiki_cs" in capsys.readouterr().err


def test_a_whole_run_gives_every_table_and_figure(tmp_path, trials):
    main([str(tmp_path), "--trials", "1"])
    text = (tmp_path / "tables.md").read_text()
    assert text.count("| Default preset | 50.0 | 40.0 |") == 7 and "Not run" not in text
    assert "| `match` | 50.0 (61.5) | 40.0 (57.0) | 50.0 (51.9) |" in text
    assert len(list(tmp_path.glob("figure*.png"))) == 5
    assert len(trials) == len(set(trials)) and {run.graph for run in trials} == set(GRAPHS)


def test_it_resumes_after_a_line_was_cut_short(tmp_path, trials, no_figures):
    words, log = [str(tmp_path), "table1", "--losses", "dmon", "--trials"], tmp_path / "runs.jsonl"
    main([*words, "1"])
    log.write_bytes(log.read_bytes()[:-9])
    main([*words, "2"])
    assert trials[4:] == [Run("sbm-32", "dmon"), *(Run(graph, "dmon", seed=1) for graph in SBM)]
    assert len(runs.read_log(log)) == 8
    assert "| `dmon` | 50.5 (89.3) |" in (tmp_path / "tables.md").read_text()


def test_trials_count_up_from_the_first_seed(tmp_path, trials, no_figures):
    main(f"{tmp_path} table1 --graphs sbm-4 --losses dmon --seed 1 --trials 3".split())
    assert [run.seed for run in trials] == [1, 2, 3]
    assert "| `dmon` | 52.0 (89.3) |" in (tmp_path / "tables.md").read_text()


def test_changed_options_keep_their_trials_apart(tmp_path, trials, no_figures):
    words = [str(tmp_path), "table1", "--graphs", "sbm-4", "--losses", "dmon", "default"]
    main([*words, "--trials", "2"])
    main([*words, "--trials", "1", "--set", "stop-on=loss"])
    assert len(trials) == 5 and trials[-1].comparison().stop_on == "loss"
    assert "| `dmon` | 50.0 (89.3) |" in (tmp_path / "tables.md").read_text()


def test_first_trials_come_first_and_follow_appendix_a():
    planned = plan(["table3", "table2"], range(2), ())
    assert [run.seed for run in planned] == sorted(run.seed for run in planned)
    (synthetic,), (real,) = (Run(graph, "match").comparison().rows for graph in ("osbm-4", "cora"))
    assert (synthetic.hidden, synthetic.overlap, real.hidden, real.overlap) == (250, 1, 500, 0)


@pytest.mark.parametrize(("table", "parts"), [("table8", (1, 3)), ("table9", (2, 4))])
def test_the_quoted_figures_agree_with_each_other(table, parts):
    columns = [column for part in parts for column in published(f"table{part}")]
    assert len(columns) == len(PARTS[table].graphs)
    for loss in PAPER_LOSSES:
        expected = np.mean([column[loss] for column in columns], axis=0)
        assert published(table)[0][loss] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("words", ["table5", "--set seed=1", "--set hidden", "--set hidden=0"])
def test_bad_requests_are_refused(words, tmp_path, no_figures):
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path), *words.split()])
