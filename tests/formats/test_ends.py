"""Which columns are taken for the ends, and when that is refused."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)
PAIRS = [(a, b) for a, b in RNG.integers(1, 41, (300, 2)).tolist() if a != b]
EDGES = len({frozenset(pair) for pair in PAIRS})


def lines(row):
    return "".join(row(i, a, b) + "\n" for i, (a, b) in enumerate(PAIRS))


@pytest.mark.parametrize(
    ("row", "ends"),
    [
        (lambda i, a, b: f"{20 * (i // 2)}\t{a}\t{b}\tr{a % 3}\tr{b % 3}", "23"),
        (lambda i, a, b: f"{i} {a} {b}", "23"),
        (lambda i, a, b: f"{1_700_000_000 + i},u{a},m{b}", "23"),
        (lambda i, a, b: f"{1_700_000_000_000 + i},{a},{b + 100}", "23"),
        (lambda i, a, b: f"{i / 8:.3f} u{a} m{b}", "23"),
        (lambda i, a, b: f"10:{i % 60:02},u{a},m{b}", "23"),
        (lambda i, a, b: f"{1 + i % 28}/03/2024,u{a},m{b}", "23"),
        (lambda i, a, b: f"{a},name {a},{b},name {b}", "13"),
        (lambda i, a, b: f"u{a},Ann {a},film {b}", "13"),
        (lambda i, a, b: f"L{i % 3},{400 + i % 3},P{a},{a},P{b},{b},,0", "35"),
    ],
)
def test_times_and_codes_are_not_taken_for_ends(files, row, ends):
    assert "Give --source and --target" in files.refusal(lines(row))
    assert files.graph(source=ends[0], target=ends[1]).edges >= EDGES


@pytest.mark.parametrize(
    "row",
    [
        lambda i, a, b: f"{a} {b} {1 + i % 40}",
        lambda i, a, b: f"{a} {b} 1 {1_700_000_000 + i}",
        lambda i, a, b: f"{a},{b},r{a % 3},r{b % 3}",
        lambda i, a, b: f"{1_500_000_000 + a} {1_500_000_000 + b} 1",
        lambda i, a, b: f"{a} {b} call {i} {i + 1}",
    ],
)
def test_further_columns_do_not_cast_doubt_on_plain_ends(files, row):
    assert files.graph(lines(row)).edges == EDGES


def test_users_items_and_ratings_are_read(files):
    graph = files.graph(lines(lambda i, a, b: f"{a}\t{b + 100}\t{1 + i % 5}\t{880_000_000 + i}"))
    assert graph.edges == len(set(PAIRS))


def test_interactors_under_a_header_that_looks_like_a_comment(files):
    header = "#BioGRID Interaction ID\tGene Interactor A\tGene Interactor B\tAuthor\n"
    text = header + "103\t7\t8\tDoe A (2011)\n141\t8\t9\tDoe A (2011)\n"
    assert files.edges(text) == {("7", "8"): 1, ("8", "9"): 1}
    mitab = "#ID(s) interactor A\tID(s) interactor B\tScore\nu:P1\tu:P2\t-\nu:P2\tu:P3\t-\n"
    assert files.edges(mitab) == {("u:P1", "u:P2"): 1, ("u:P2", "u:P3"): 1}


@pytest.mark.parametrize("top", ["", "% sym positive\n"])
@pytest.mark.parametrize("row", ["{}\t{} {} 17", "{} {}\t{}\t17", "{} {}\t{}", "{}\t{}\t{} 17"])
def test_tabs_and_spaces_both_part_numbers(files, top, row):
    text = "\n".join(
        row.format(*cells) for cells in [(1, 2, 5), (2, 3, 6), (3, 4, 7), (1, 4, 8)] * 2
    )
    expected = {("1", "2"): 10, ("2", "3"): 12, ("3", "4"): 14, ("1", "4"): 16}
    assert files.edges(top + text) == expected


@pytest.mark.parametrize("top", ["", "from\tto\n"])
def test_numbers_with_spaces_can_be_ids(files, top):
    a, b, c = "+44 20 1234", "+44 20 9876", "+44 21 1111"
    assert files.graph(f"{top}{a}\t{b}\n{b}\t{c}\n{c}\t{a}\n").ids.to_pylist() == [a, b, c]


def test_a_space_between_thousands_is_no_separator(files):
    assert files.edges("1\t2\t1 250\n2\t3\t3 000\n") == {("1", "2"): 1250, ("2", "3"): 3000}


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1,100000\n0E+00,1e+05\n",
        "0,1\n1,100000\n0,1E+05\n",
        "0,1.0\n1,100000.0\n0,100000.0\n",
        "0.00000e+00 1.00000e+00\n1.00000e+00 1.00000e+05\n0.00000e+00 1.00000e+05\n",
    ],
)
def test_integer_ids_that_were_written_as_floats(files, text):
    assert set(files.edges(text)) == {("0", "1"), ("1", "100000"), ("0", "100000")}


@pytest.mark.parametrize("id", ["1.23457E+11", "1E+01", "1.23457e+06"])
def test_ids_that_have_lost_digits_are_refused(files, id):
    assert f"'{id}' may have lost digits" in files.refusal(f"1,2\n2,{id}\n")


def test_an_exponent_among_words_is_a_name(files):
    assert files.edges("from,to\nab,1E+05\n") == {("1E+05", "ab"): 1}
