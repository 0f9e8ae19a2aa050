import itertools
import json

import pytest

QUICK = "--epochs", 2, "--threads", 1


def write_cliques(path, **sizes):
    groups = [[f"{name}{i}" for i in range(size)] for name, size in sizes.items()]
    pairs = (pair for group in groups for pair in itertools.combinations(group, 2))
    path.write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    return path


def numbers(text):
    return {(line[0], int(line.split("\t")[1])) for line in text.splitlines()[1:]}


@pytest.mark.parametrize("kind", ["tsv", "xlsx", "gexf"])
def test_numbers_last_from_week_to_week(sbmcd, tmp_path, kind):
    first, second = tmp_path / f"first.{kind}", tmp_path / f"second.{kind}"
    model, summary, soft = (tmp_path / name for name in ("model", "summary.json", "soft.tsv"))
    sbmcd("fit", write_cliques(tmp_path / "1.csv", a=12, b=10, c=8), "-o", first, *QUICK)

    edges = write_cliques(tmp_path / "2.csv", a=9, c=14, d=11)
    outputs = "-o", second, "--save-model", model, "--summary", summary
    run = sbmcd("fit", edges, "--match", first, *outputs, *QUICK)
    assert "keep an earlier number: 2; with a new one: 1." in run.err and "k = 3" in run.err
    facts = json.loads(summary.read_text())
    assert (facts["k"], facts["sizes"]) == (3, [9, 0, 14, 11])
    assert [profile["community"] for profile in facts["communities"]] == [2, 3, 0]

    expected = {("a", 0), ("c", 2), ("d", 3)}
    assert numbers(sbmcd("predict", model, edges, "--memberships", soft).out) == expected
    assert numbers(soft.read_text()) == expected
    assert numbers(sbmcd("fit", edges, "--match", second, *QUICK).out) == expected


@pytest.mark.parametrize(
    ("earlier", "cause"),
    [
        ("node\tcommunity\nzz\t0\n", "none of its ids, such as 'zz'"),
        ("node\tcommunity\na0\t0\na1\tred\n", "line 3: 'red' is not a community's number"),
        ("node\tcommunity\na0\t99999999999\n", "from -1 to 999999"),
        ("node\tage\theight\na0\t3\t4\n", "no column is headed community"),
    ],
)
def test_a_bad_file_is_refused_before_training(sbmcd, tmp_path, earlier, cause):
    (tmp_path / "old.tsv").write_text(earlier)
    edges = write_cliques(tmp_path / "edges.csv", a=5)
    run = sbmcd("fit", edges, "--match", tmp_path / "old.tsv", "--dry-run")
    assert run.status == 2 and cause in run.err


def test_the_earlier_file_is_not_overwritten(sbmcd, tmp_path):
    old = tmp_path / "old.tsv"
    old.write_text("a0\t0\n")
    run = sbmcd("fit", write_cliques(tmp_path / "edges.csv", a=5), "--match", old, "-o", old)
    assert run.status == 2 and old.read_text() == "a0\t0\n"
