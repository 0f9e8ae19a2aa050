"""Sentences on what guided a fit: its levels, the known nodes, and an earlier answer."""

from collections.abc import Sequence
from typing import Any

from sbmcd.report.wording import brief, counted

_EXAMPLES = 3


def level_lines(facts: dict[str, Any]) -> list[str]:
    levels = [
        f"level {each['level']}, k = {each['k']:,}" + " (the answer)" * each["is_answer"]
        for each in facts["levels"] or ()
    ]
    return [f"Hierarchy: {'; '.join(levels)}."] if levels else []


def known_lines(facts: dict[str, Any], examples: int = _EXAMPLES) -> list[str]:
    if not (known := facts["known"]):
        return []
    given = f"Known: {counted(known['nodes'], 'node')} in {counted(known['groups'], 'group')}."
    if not (doubted := known["contradicted"]):
        return [f"{given} The data contradict none of their labels."]
    lines = [f"{given} The data contradict {len(doubted):,} of their labels, which were kept."]
    return lines + [
        f"  {brief(str(each['node']))} is labelled {brief(each['label'])}, "
        f"but fits {suggestion(each)}."
        for each in doubted[:examples]
    ]


def suggestion(contradicted: dict[str, Any]) -> str:
    """Where the data would put a known node."""
    suggested = contradicted["suggested"]
    return "a new community" if suggested is None else brief(suggested)


def change_lines(facts: dict[str, Any]) -> list[str]:
    if not (changes := facts["changes"]):
        return []
    nodes = (
        f"Since the earlier answer, {counted(changes['kept'], 'node')} stayed and "
        f"{changes['moved']:,} moved; {changes['new_nodes']:,} came and "
        f"{changes['gone_nodes']:,} went."
    )
    numbers = {"born": changes["born"]}
    numbers |= {k: [each["community"] for each in changes[k]] for k in ("ended", "split", "merged")}
    events = "; ".join(
        f"{'community' if len(each) == 1 else 'communities'} {_some(each)} {kind}"
        for kind, each in numbers.items()
        if each
    )
    quiet = "No community was born, ended, split or merged."
    return [nodes, f"{events.capitalize()}." if events else quiet]


def events(changes: dict[str, Any]) -> list[tuple[int, str]]:
    """Each community that something happened to, and what."""
    ended = [
        (each["community"], f"ended; its nodes went to {_some(to)}" if to else "ended")
        for each in changes["ended"]
        for to in [each["went_to"]]
    ]
    return [
        *((number, "was born") for number in changes["born"]),
        *ended,
        *((each["community"], f"split into {_some(each['into'])}") for each in changes["split"]),
        *((each["community"], f"merged from {_some(each['from'])}") for each in changes["merged"]),
    ]


def _some(numbers: Sequence[int], most: int = 8) -> str:
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return ", ".join(map(str, numbers[:most])) + more
