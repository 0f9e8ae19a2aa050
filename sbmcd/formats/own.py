"""Tells the assignments that sbmcd wrote, about which nothing need be guessed."""

import re
from codecs import BOM_UTF8

ASSIGNMENT_COLUMNS = ("node", "community", "confidence")
GROUP_COLUMN, GROUP_ATTRIBUTE = "label", "known_label"
"""A known group's name, in a table and in a graph file. Gephi writes `label` on the node."""

_FURTHER = rf"side|level_\d+|{GROUP_COLUMN}"
_HEADER = ("([,\t])".join(ASSIGNMENT_COLUMNS) + rf"(?:\1(?:{_FURTHER}))*[\r\n]").encode()
_RECORD = (r"\[\s*\{" + ".*, ".join(f'"{name}": ' for name in ASSIGNMENT_COLUMNS)).encode()


def own_separator(data: bytes) -> str | None:
    """That of delimited text whose header is the assignments'."""
    found = re.match(_HEADER, data)
    return found[1].decode() if found else None


def is_own_text(data: bytes) -> bool:
    """Whether these are assignments as text or JSON, and still in UTF-8."""
    head = data[:4096].removeprefix(BOM_UTF8)
    own = own_separator(head) or re.match(_RECORD, head)
    return bool(own) and data.decode(errors="replace").encode() == data
