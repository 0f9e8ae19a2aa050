import numpy as np
import pytest

from sbmcd.config.reading import ReadOptions, TruthOptions
from sbmcd.errors import InputError
from sbmcd.formats.labels import read_labels


@pytest.fixture
def groups(files):
    def read(content=None, name="truth.txt", **options):
        found = read_labels(files.path(name, content), **options)
        columns = found.matrix.toarray().T
        return sorted("".join(found.ids.filter(column > 0).to_pylist()) for column in columns)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1 0\n2 0\n3 1\n4 1\n5 1\n",
        "1\t0.0\n2\t0\n3\t1\n4\t1.0\n5\t1\n6\t-1\n7\t\n8\tNA\n",
        "1,red team\n2,red team\n3,NA\n4,NA\n5,NA\n",
        "Survey,\n\nNode,Community\n1,a\n2,a\n3,b\n4,b\n5,b\n",
        "paper;topic\r\n1;a\r\n2;a\r\n3;b\r\n4;b\r\n5;b",
        "team,person\na,1\na,2\nb,3\nb,4\nb,5\n",
        "club,id\na,1\na,2\nb,3\nb,4\nb,5\n",
        ",who,class\n0,1,a\n1,2,a\n2,3,b\n3,4,b\n4,5,b\n",
        "Id,Label,modularity_class\n1,A,0\n2,B,0\n3,C,1\n4,D,1\n5,E,1\n",
        "1 0 0.9\n2 0 0.8\n3 1 0.7\n4 1 0.6\n5 1 1\n",
        "1 0 1 0 a\n2 0 1 1 a\n3 1 0 0 b\n4 1 1 0 b\n5 0 0 1 b\n",
        "1 2\n3 4 5\n",
        "# communities\n3\t4\t5\n2\t1\n",
        "3,4,5\n1,2,\n",
    ],
)
def test_ways_to_save_one_partition(groups, text):
    assert groups(text) == ["12", "345"]


def test_a_header_of_unfamiliar_words(groups):
    assert groups("person,team\na,x\nb,x\nc,y\nd,y\n") == ["ab", "cd"]
    assert groups("e,z\na,x\nb,x\nc,y\nd,w\n") == ["ab", "c", "d", "e"]


def test_covers(groups):
    assert groups("a x\nb x\nb y\nb y\nc y\n") == ["ab", "bc"]
    assert groups("a b c\nc d e\n") == ["abc", "cde"]
    assert groups("1 2 3 4\n2 3 4 5\n") == ["1234", "2345"]
    assert groups("1\t1 \n2\t1 2 \n3\t2 \n4\t2 \n5\t1 \n") == ["125", "234"]
    assert groups("circle0\t1\t2\t3\ncircle1\t3\n") == ["123", "3"]
    assert groups("a b\nc d\n", per_line=True) == ["ab", "cd"]


def test_minus_one_keeps_its_node(files):
    found = read_labels(files.path("t.tsv", "a\t1\nb\t-1\nc\t0\n"))
    assert (found.ids.to_pylist(), found.labels.tolist()) == (["a", "b", "c"], [1, -1, 0])


def test_choosing_the_column(groups):
    table = "id,sex,year\na,f,1\nb,m,1\nc,f,2\n"
    assert groups(table, column="Year") == groups(table, column="3") == ["ab", "c"]
    with pytest.raises(InputError, match="--truth-column one of: sex, year"):
        groups(table, layout=TruthOptions().layout(ReadOptions()))
    gml = "graph [ node [ id 1 value 7 ] node [ id 2 value 7 ] node [ id 3 value 8 ] ]"
    assert groups(gml, column="value") == ["12", "3"]


def test_arrays(groups, files):
    np.save(files.path("y.npy"), [4, 4, -1, 0])
    assert groups(name="y.npy") == ["01", "3"]
    np.savez(files.path("y.npz"), adj=np.eye(3), labels=[[1, 0], [1, 1], [0, 1]])
    assert groups(name="y.npz") == ["01", "12"]


def test_na_is_no_label_even_where_most_nodes_have_none(groups):
    assert groups("".join(f"n{i},NA\n" for i in range(300)) + "a,0\nb,0\nc,1\n") == ["ab", "c"]


@pytest.mark.parametrize(
    ("label", "note"), [("Red", "'Red' and 'red' look alike"), ("NA", "'NA' is a community")]
)
def test_doubtful_labels_are_pointed_out(groups, files, label, note):
    assert groups(f"id,team\na,red\nb,red\nc,{label}\n", observer=files) == ["ab", "c"]
    assert note in files.notes


def test_a_cut_off_row_does_not_turn_confidences_into_communities(groups):
    with pytest.raises(InputError, match="line 6: expected 3 fields but found 2"):
        groups("1 0 0.9\n2 0 0.8\n3 1 0.7\n4 1 0.6\n5 1 0.9\n6 1")


def test_labels_of_several_words_are_not_members(groups):
    with pytest.raises(InputError, match="line 4: expected 2 fields but found 3"):
        groups("1 blue\n2 blue\n3 blue\n4 red team\n5 red team\n")
