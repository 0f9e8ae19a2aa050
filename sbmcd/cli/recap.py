"""What `fit` says at the end: the communities in a few lines, and the command that repeats it."""

import shlex
from dataclasses import asdict
from typing import Any

from sbmcd.config.fit import Machine, Settings
from sbmcd.config.option import flag
from sbmcd.config.reading import ReadOptions
from sbmcd.report.guidance import change_lines, known_lines, level_lines
from sbmcd.report.wording import brief, decimal, percent, profile_lines, verdict

_SHOWN = 5


def recap(facts: dict[str, Any]) -> str:
    """k, the verdict, and the profiles of the largest few communities."""
    modularity = f" Modularity {facts['modularity']:z.3f}." if facts["edges"] else ""
    lines = [f"k = {facts['k']}.{modularity}", *verdict(facts)]
    lines += [*level_lines(facts), *known_lines(facts), *change_lines(facts), ""]
    stability = "  {:>9}" if facts.get("stability") is not None else "{!s:.0}"
    columns = "{:>9}  {:>9}  {:>12}  {:>11}" + stability + "  {}"
    heads = "Community", "Nodes", "Edges inside", "Conductance", "Stability", "Title"
    lines.append(columns.format(*heads))
    for profile in facts["communities"][:_SHOWN]:
        lines.append(columns.format(*_cells(profile)).rstrip())
        lines += [f"{'':11}{line}" for line in profile_lines(profile)]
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


def _cells(profile: dict[str, Any]) -> list[object]:
    scores = map(decimal, (profile["conductance"], profile.get("stability")))
    size, inside = f"{profile['size']:,}", percent(profile["inside"])
    return [profile["community"], size, inside, *scores, brief(profile["title"])]
