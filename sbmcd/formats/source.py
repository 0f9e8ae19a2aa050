"""An input file: its bytes, its format, and the limits on what it may expand to."""

import io
import re
import sys
import warnings
import zipfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from xopen import xopen

from sbmcd.config.reading import FORMATS, Layout
from sbmcd.core.observer import SILENT, Observer
from sbmcd.errors import InputError
from sbmcd.formats.own import is_own_text

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
FREE_BYTES = 256 << 20
"""Any file may expand to this size, and a larger one to `MAX_RATIO` times its own."""
MAX_RATIO = 200
FREE_NODES, FREE_CELLS = 50_000, 2_000_000
"""Any file may declare this many nodes, and columns or entries; a larger one, one for each byte."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "npy": rb"\x93NUMPY",
    "h5ad": rb"\x89HDF",
    "npz": rb"PK\x03\x04.{26}[^\0]{1,80}?\.npy",
    "xlsx": rb"PK\x03\x04",
    "mtx": rb"%%MatrixMarket",
    "graphml": rb"\s*(<[?!].*)?<graphml[\s>]",
    "gexf": rb"\s*(<[?!].*)?<gexf[\s>]",
    "nodelink": rb'\s*\{\s*"((directed|multigraph)"\s*:|(graph|nodes|links|edges)"\s*:\s*[\[{])'
    rb'|\s*\{(\s*"(config|info)"\s*:.*)?\s*"network"\s*:\s*\{\s*"(items|links|clusters)"',
    "json": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    "pajek": rb"(\s|%[^\n]*\n)*\*(vertices|network)\s",
    "gml": rb"(\s|(#|creator |version )[^\n]*\n)*graph\s*\[",
    "dot": rb"(?:\s|(?:#|//)[^\n]*\n|/\*.*?\*/)*+(strict\s+)?(di)?graph"
    rb"""(\s+[^\s{"]+|\s*"[^"]*")?\s*\{(?!['}]|"[^"]*":\s)""",
    "dl": rb"\s*dl[\s,]+(n[mrc]?\s*=|n\s+\d+\s.*data\s*:|format\s*=)",
}
_PACKED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
"""How gzip, bzip2, xz and Zstandard begin."""
_SUFFIXES = {f".{name}": name for name in FORMATS} | {
    ".graph": "metis",
    ".xlsm": "xlsx",
    ".gv": "dot",
}


def suffix(path: str) -> str:
    """The extension that tells a file's format: `.tsv` for `edges.TSV.gz`."""
    name = Path(path.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


@dataclass(frozen=True)
class Source:
    """A file in memory, with the means to say things about it."""

    name: str
    data: bytes = b""
    layout: Layout = Layout()  # noqa: RUF009 (frozen)
    observer: Observer = SILENT

    @cached_property
    def format(self) -> str:
        head = self.data[:4096].removeprefix(BOM_UTF8)
        signed = (name for name, start in _SIGNATURES.items() if re.match(b"(?is)" + start, head))
        return self.layout.format or next(signed, _SUFFIXES.get(suffix(self.name), "text"))

    def text(self) -> str:
        return self.utf8().decode()

    def utf8(self) -> bytes:
        """The file's text, without a byte-order mark."""
        data, given = self.data, self.layout.text_encoding
        if (encoding := given or self._encoding()) != "utf_8" or given:
            data = self._decoded_as(encoding).encode()
        data = data.removeprefix(BOM_UTF8)
        if (nul := data.find(0)) >= 0:
            raise self.error(
                "a NUL character shows that this is not plain text. Save it as UTF-8 CSV, "
                "or name its encoding with --text-encoding.",
                data.count(b"\n", 0, nul) + 1,
            )
        return data

    def _encoding(self) -> str:
        # Ids are not prose, so nothing is sampled for its looks: the first that fits is taken.
        found = from_bytes(
            self.data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if found is None:
            raise self.error(
                "this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 CSV, "
                "or name its encoding with --text-encoding."
            )
        if found.encoding == "cp1252":
            self.note("read as windows-1252 (see --text-encoding).")
        return found.encoding

    def _decoded_as(self, encoding: str) -> str:
        try:
            return self.data.decode(encoding)
        except UnicodeError as fault:
            line = self.data.count(b"\n", 0, getattr(fault, "start", 0)) + 1
            raise self.error(f"this is not {encoding}. Check --text-encoding.", line) from fault

    def note(self, message: str) -> None:
        self.observer.note(f"{self.name}: {message}")

    def error(self, message: str, line: int | None = None) -> InputError:
        unit = "row" if self.format in ("xlsx", "parquet", "json") else "line"
        return InputError(f"{self.name}{f', {unit} {line}' if line else ''}: {message}")

    def empty(self) -> InputError:
        return self.error("it is empty, with no rows of data. Check the step that wrote it.")

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Around a library's reader, which may raise anything at a damaged file."""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except InputError:
            raise
        except Exception as fault:
            cause = str(fault).strip()[:200] or type(fault).__name__
            message = f"cannot be read as {kind} ({cause}). Export or download it again."
            raise self.error(message) from fault

    @property
    def expansion_limit(self) -> int:
        return max(FREE_BYTES, MAX_RATIO * len(self.data))

    def check_expansion(self, size: int) -> None:
        if size > self.expansion_limit:
            raise self.error(
                f"its {len(self.data):,} bytes expand to more than the limit of "
                f"{self.expansion_limit:,}. If the file is sound, save it without compression."
            )

    def check_declared(self, count: int, what: str, free: int = FREE_NODES) -> None:
        if count > (limit := max(free, len(self.data))):
            raise self.error(
                f"it declares {count:,} {what}, but a file of its size may declare {limit:,}. "
                "Correct the count, or list the edges as text, where ids may be any size."
            )

    def archive(self) -> zipfile.ZipFile:
        """The file as a zip archive, which yields no more bytes than its directory states."""
        archive = zipfile.ZipFile(io.BytesIO(self.data))
        self.check_expansion(sum(member.file_size for member in archive.infolist()))
        return archive


@dataclass(frozen=True)
class InMemory(Source):
    """What a caller holds, in the place of the file that would hold it."""

    content: Any = None
    """An Arrow table for the format `parquet`, a matrix for `npy`, or AnnData for `h5ad`."""

    def check_declared(self, count: int, what: str, free: int = FREE_NODES) -> None:
        pass


def check_one_stdin(*paths: str | None) -> None:
    if paths.count("-") > 1:
        raise InputError("Only one file can come from standard input. Give the other's path.")


def open_source(path: str, layout: Layout, observer: Observer = SILENT) -> Source:
    """Read a file, a pipe or `-` once, and decompress it."""
    name = "standard input" if path == "-" else path
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as fault:
        raise InputError(f"{name}: {fault.strerror}. Give the path of a readable file.") from fault
    source = Source(name, data, layout, observer)
    with source.parsing("a compressed file"):
        source = _unzip(source) if suffix(name) == ".zip" else _decompress(source)
    if re.fullmatch(rb"[\s\xef\xbb\xbf\xff\xfe]*", source.data):  # at most a byte-order mark
        raise source.empty()
    if is_own_text(source.data):  # The flags describe the user's other files.
        return replace(source, layout=replace(layout, text_encoding=None, decimal=None))
    return source


def _decompress(source: Source) -> Source:
    if not source.data.startswith(_PACKED):
        return source
    blocks, size = [], 0
    with xopen(io.BytesIO(source.data), "rb", threads=0) as stream:
        while block := stream.read(max(len(source.data), 1 << 24)):
            blocks.append(block)
            source.check_expansion(size := size + len(block))
    return replace(source, data=b"".join(blocks))


def _unzip(source: Source) -> Source:
    archive = source.archive()
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise source.error(f"the archive holds {len(names)} files. Unpack it and name one.")
    return replace(source, name=f"{source.name}/{names[0]}", data=archive.read(names[0]))
