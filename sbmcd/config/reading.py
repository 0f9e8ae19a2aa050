"""How input files are read."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from sbmcd.config.option import Options, flag, option
from sbmcd.errors import InputError

FORMATS = (
    *("text", "xlsx", "parquet", "json", "mtx", "npy", "npz", "h5ad"),
    *("graphml", "gexf", "gml", "pajek", "nodelink", "metis", "adjlist", "sif", "dl", "dot"),
)

_reading = partial(option, panel="Reading files")
_override = partial(option, None, panel="Reading files: overriding a guess")


@dataclass(frozen=True)
class Layout:
    """What is known of one file's layout. Whatever is None is worked out from the file."""

    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    comment: str | None = None
    decimal: str | None = None
    text_encoding: str | None = None
    prefix: str | None = None
    """What the names of this file's own flags start with, if it has any."""

    def see(self, name: str) -> str:
        """Ends a sentence with the flag that sets `name` for this file."""
        return "." if self.prefix is None else f" (see --{self.prefix}{name})."


@dataclass(frozen=True)
class ReadOptions(Options):
    """The flags of every command that reads a graph."""

    directed: bool | None = _reading(
        None, "Edges point from source to target. Default: only if the file's format says so."
    )
    two_mode: bool | None = _reading(
        None, "The two ends are different kinds of node, even where their ids coincide."
    )
    source: str | None = _reading(
        None, "Column of an edge's first node: a name, or a number from 1.", metavar="COL"
    )
    target: str | None = _reading(None, "Column of an edge's second node.", metavar="COL")
    weight: str | None = _reading(None, "Column of edge weights.", metavar="COL")
    unweighted: bool = _reading(False, "Ignore the file's weights.")
    count_repeats: bool = _reading(False, "Weigh each pair by the number of its rows.")
    id_column: str | None = _reading(None, "Column of node ids in the features.", metavar="COL")
    ignore_columns: str | None = _reading(None, "Feature columns to leave out.", metavar="A,B")
    categorical: str | None = _reading(
        None, "Feature columns that hold categories, whatever they look like.", metavar="A,B"
    )
    text_columns: str | None = _reading(
        None, "Feature columns that hold free text, whatever they look like.", metavar="A,B"
    )
    describe: str | None = _reading(
        None, "Feature columns that appear in the profiles, and shape nothing.", metavar="A,B"
    )
    name_column: str | None = _reading(
        None,
        "Column of the names to show for nodes, or none. Default: name, label or title.",
        metavar="COL",
    )

    format: str | None = _override("Format of the edge file.", choices=FORMATS)
    separator: str | None = _override(
        "Separator of the edge file: a character, tab or space.", metavar="SEP"
    )
    header: bool | None = _override("The edge file's first row names its columns.")
    skip_rows: int | None = _override("Lines above the edge table.", metavar="N", low=0)
    sheet: str | None = _override("Worksheet that holds the edges.", metavar="NAME")
    feature_format: str | None = _override("As --format, for the features.", choices=FORMATS)
    feature_separator: str | None = _override("As --separator, for the features.", metavar="SEP")
    feature_header: bool | None = _override("As --header, for the features.")
    feature_skip_rows: int | None = _override(
        "As --skip-rows, for the features.", metavar="N", low=0
    )
    feature_sheet: str | None = _override("As --sheet, for the features.", metavar="NAME")
    comment: str | None = _override("What comment lines start with, or none.", metavar="TEXT")
    decimal: str | None = _override("The decimal mark.", choices=("point", "comma"))
    text_encoding: str | None = _override(
        "Encoding of text that is not UTF-8, UTF-16 or Windows-1252.", metavar="NAME"
    )
    ignore_labels: bool = _reading(False, "Keep a graph file's numbers as ids, not its labels.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.unweighted and self.weight:
            raise InputError("--weight and --unweighted contradict each other. Give one of them.")
        if self.directed and self.two_mode:
            raise InputError("The edges of a two-mode graph have no direction. Drop --directed.")
        _check_separators(self.separator, self.feature_separator)
        try:
            "a".encode(self.text_encoding or "utf-8")
        except LookupError, ValueError:
            raise InputError(
                f"--text-encoding must be a name such as cp1251, not {self.text_encoding}."
            ) from None

    def or_like(self, directed: bool, two_mode: bool) -> Self:
        """With a model's direction and sides, unless others were asked for."""
        return replace(
            self,
            directed=directed if self.directed is None else self.directed,
            two_mode=two_mode if self.two_mode is None else self.two_mode,
        )

    @property
    def shared_layout(self) -> Layout:
        """Of a file that has no flags of its own."""
        return Layout(comment=self.comment, decimal=self.decimal, text_encoding=self.text_encoding)

    @property
    def edge_layout(self) -> Layout:
        own = (self.format, self.separator, self.header, self.skip_rows, self.sheet)
        return Layout(*own, self.comment, self.decimal, self.text_encoding, prefix="")

    @property
    def feature_layout(self) -> Layout:
        own = (self.feature_format, self.feature_separator, self.feature_header)
        place = (self.feature_skip_rows, self.feature_sheet)
        return Layout(*own, *place, self.comment, self.decimal, self.text_encoding, "feature-")


@dataclass(frozen=True)
class TruthOptions(Options):
    """The flags of every command that reads known communities."""

    truth_column: str | None = option(
        None, "Column of the truth that holds the labels.", metavar="COL"
    )
    per_line: bool | None = option(
        None, "Each line of the truth is a community. By default its shape decides."
    )
    truth_separator: str | None = _override("As --separator, for the truth.", metavar="SEP")
    truth_header: bool | None = _override("As --header, for the truth.")
    truth_skip_rows: int | None = _override("As --skip-rows, for the truth.", metavar="N", low=0)
    truth_sheet: str | None = _override("As --sheet, for the truth.", metavar="NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_separators(self.truth_separator)

    def layout(self, reading: ReadOptions) -> Layout:
        own = (self.truth_separator, self.truth_header, self.truth_skip_rows, self.truth_sheet)
        return Layout(None, *own, reading.comment, reading.decimal, reading.text_encoding, "truth-")

    def check_given(self, truth: object) -> None:
        """Refuse flags that have no file to apply to."""
        for name, value in vars(self).items():
            if truth is None and value is not None:
                raise InputError(f"{flag(name)} needs a TRUTH file.")


def _check_separators(*separators: str | None) -> None:
    for separator in separators:
        if separator not in (None, "tab", "space", "\\t") and len(str(separator)) != 1:
            raise InputError(f"A separator is one character, tab or space, not '{separator}'.")
