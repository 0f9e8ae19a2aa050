"""A comparison's files: the log of its trials, and its table."""

import csv
import io
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sbmcd.errors import InputError
from sbmcd.formats.output import atomic_output


@dataclass(frozen=True)
class Trial:
    key: str
    """A digest of the data and the settings."""
    loss: str
    encoder: str
    seed: int
    scores: dict[str, float]
    epochs: int
    seconds: float
    """Of the epochs alone."""


def read_log(path: str) -> dict[str, Trial]:
    """The trials by key; none if there is no such file yet."""
    try:
        lines = Path(path).read_text(encoding="utf-8").splitlines() if Path(path).is_file() else []
        trials = [Trial(**json.loads(line)) for line in lines]
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read '{path}' as a log of sbmcd compare, so it is left as it is. "
            "Give --log another path."
        ) from error
    return {trial.key: trial for trial in trials}


def write_log(trials: Iterable[Trial], path: str) -> None:
    """JSON Lines."""
    with atomic_output(path) as file:
        file.write("".join(json.dumps(asdict(trial)) + "\n" for trial in trials).encode())


def write_table(
    rows: list[dict[str, Any]], trials: list[Trial], path: str | None, as_json: bool
) -> None:
    """The rows as TSV, or as JSON with the trials behind them."""
    text = io.StringIO()
    if as_json:
        print(json.dumps({"rows": rows, "trials": list(map(asdict, trials))}, indent=2), file=text)
    else:
        table = csv.DictWriter(text, list(rows[0]), delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
    with atomic_output(path) as file:
        file.write(text.getvalue().encode())
