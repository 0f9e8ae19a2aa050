"""The model file: safetensors, which holds arrays and text and can run no code."""

import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import safetensors.numpy
from safetensors import SafetensorError

from sbmcd import __version__
from sbmcd.catalog import LOSSES, UNNAMED_LOSS
from sbmcd.config.fit import Settings
from sbmcd.errors import InputError
from sbmcd.formats.integer_ids import as_plain_integers
from sbmcd.formats.model_layout import STAGES, from_arrays, to_arrays
from sbmcd.formats.model_migration import from_format_1
from sbmcd.formats.source import Source
from sbmcd.stages.model import Model

FORMAT_VERSION = 2


def write_model(model: Model, file: BinaryIO) -> None:
    header = {
        "format": FORMAT_VERSION,
        "written_by": __version__,
        "settings": asdict(model.settings),
        "directed": model.directed,
        "sides": model.sides,
        "groups": model.groups,
        "encoding": model.encoding,
        "ids": model.ids.to_pylist(),
    }
    arrays = {} if model.answer is None else {"answer": model.answer.astype(np.int32)}
    for group, field in zip(STAGES, fields(model)[-len(STAGES) :], strict=True):
        arrays |= to_arrays(group, getattr(model, field.name))
    arrays["sbmcd"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    arrays["sha256"] = _digest(arrays)
    file.write(safetensors.numpy.save(arrays))


def read_model(path: str) -> Model:
    try:
        content = Path(path).read_bytes() if path != "-" else sys.stdin.buffer.read()
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror}.") from error
    return model_in(content, path)


def holds_model(content: bytes) -> bool:
    """Safetensors begins with the length of a JSON header."""
    return content[4:9] == b"\0\0\0\0{"


def model_in(content: bytes, path: str) -> Model:
    try:
        arrays = safetensors.numpy.load(content)
        header = json.loads(arrays["sbmcd"].tobytes())
        if header["format"] > FORMAT_VERSION:
            raise InputError(
                f"'{path}' is a model of format {header['format']}, and this sbmcd reads up to "
                f"format {FORMAT_VERSION}. Upgrade sbmcd."
            )
        if not np.array_equal(arrays.pop("sha256"), _digest(arrays)):
            raise ValueError("wrong checksum")
        if header["settings"]["loss"] not in LOSSES:
            header["settings"]["loss"] = UNNAMED_LOSS
        settings, ids = Settings(**header["settings"]), pa.array(header["ids"], pa.string())
        if header["format"] == 1:
            arrays = from_format_1(arrays, settings, header["directed"], len(ids))
            with suppress(InputError):  # It kept ids such as 1e+05 as they were spelt.
                ids = as_plain_integers(Source(path), ids)
        stages = (from_arrays(group, arrays) for group in STAGES)
        sides, groups = (tuple(header.get(key) or ()) or None for key in ("sides", "groups"))
        model = Model(settings, header["directed"], header["encoding"], ids, *stages)
        return replace(model, sides=sides, groups=groups, answer=arrays.get("answer"))
    except InputError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"'{path}' is damaged, or is not an sbmcd model. Write one with fit --save-model."
        ) from error


def _digest(arrays: dict[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}".encode() + array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
