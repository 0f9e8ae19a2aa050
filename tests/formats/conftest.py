import pytest
from scipy import sparse

from sbmcd.config.reading import ReadOptions
from sbmcd.core.observer import Observer
from sbmcd.errors import InputError
from sbmcd.workflows.load import load_graph


class Files(Observer):
    """Writes files into a folder, reads them, and keeps the notes."""

    def __init__(self, folder):
        self.folder, self.notes = folder, ""

    def note(self, message):
        self.notes += message + "\n"

    def path(self, name, content=None):
        if content is not None:
            data = content.encode() if isinstance(content, str) else content
            (self.folder / name).write_bytes(data)
        return str(self.folder / name)

    def graph(self, content=None, name="edges.csv", **options):
        return load_graph(self.path(name, content), None, ReadOptions(**options), self)

    def edges(self, content=None, name="edges.csv", **options):
        return self.listed(self.graph(content, name, **options))

    def refusal(self, content=None, name="edges.csv", **options):
        with pytest.raises(InputError) as caught:
            self.graph(content, name, **options)
        assert name in str(caught.value)
        return str(caught.value)

    @staticmethod
    def listed(graph):
        """{(source, target): weight}, with an undirected pair in the nodes' order."""
        arcs = graph.adjacency.tocoo() if graph.directed else sparse.triu(graph.adjacency)
        ids = graph.ids.to_pylist()
        entries = zip(arcs.row, arcs.col, arcs.data, strict=True)
        return {(ids[row], ids[column]): weight for row, column, weight in entries}


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """For Hypothesis, whose examples share one folder."""
    return Files(tmp_path_factory.mktemp("files"))
