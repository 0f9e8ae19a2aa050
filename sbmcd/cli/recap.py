"""What `fit` says at the end: the communities in a few lines, and the command that repeats it."""

import shlex
from dataclasses import asdict
from typing import Any

from sbmcd.config.fit import Machine, Settings
from sbmcd.config.option import flag
from sbmcd.config.reading import ReadOptions
from sbmcd.report.wording import brief, contrast, partners, percent, side_lines, verdict

_SHOWN = 5
_COLUMNS = "{:>9}  {:>9}  {:>12}  {:>11}  {}"


def recap(facts: dict[str, Any]) -> str:
    """k, the verdict, and the profiles of the largest few communities."""
    modularity = f" Modularity {facts['modularity']:z.3f}." if facts["edges"] else ""
    lines = [f"k = {facts['k']}.{modularity}", *verdict(facts), ""]
    lines.append(_COLUMNS.format("Community", "Nodes", "Edges inside", "Conductance", "Central"))
    for profile in facts["communities"][:_SHOWN]:
        lines += _describe(**profile)
    if facts["k"] > _SHOWN:
        lines.append(f"And {facts['k'] - _SHOWN:,} more (see --report and --summary).")
    return "\n".join(lines)


def command_line(
    edges: str | None,
    files: dict[str, str | None],
    settings: Settings,
    machine: Machine,
    reading: ReadOptions,
) -> str:
    """The input files, the seed, and every option that is not at its preset's value."""
    usual = asdict(Settings.create(preset=settings.preset, loss=settings.loss)) | asdict(Machine())
    usual |= asdict(ReadOptions())
    usual |= {"preset": Settings.preset, "loss": Settings.loss, "seed": None}
    words = ["sbmcd", "fit", *filter(None, [edges])]
    for name, value in (files | asdict(reading) | asdict(settings) | asdict(machine)).items():
        if value == usual.get(name):
            continue
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [flag(name), str(value)]
    return shlex.join(words)


def _describe(
    community: int,
    size: int,
    inside: float | None,
    conductance: float | None,
    central_nodes: list[str],
    features: list[dict[str, Any]],
    words: list[str],
    sides: dict[str, dict[str, Any]] | None,
    linked_to: list[dict[str, Any]] | None,
) -> list[str]:
    central = ", ".join(brief(node, 20) for node in central_nodes[: 0 if sides else 3])
    leak = "-" if conductance is None else f"{conductance:.2f}"
    row = _COLUMNS.format(community, f"{size:,}", percent(inside), leak, central).rstrip()
    traits = "; ".join(f"{brief(trait['name'], 24)}: {contrast(trait)}" for trait in features)
    named = f"Words: {', '.join(brief(word, 20) for word in words)}" if words else ""
    more = [named, *side_lines(sides, 3), partners(linked_to) if linked_to else "", traits]
    return [row, *(f"{'':11}{line}" for line in more if line)]
