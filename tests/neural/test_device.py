"""The choice of a device, with CUDA's answers scripted."""

import re
import shutil
import warnings

import pytest
import torch

from sbmcd.core.notes import Notebook
from sbmcd.core.observer import SILENT
from sbmcd.errors import InputError, SbmcdError
from sbmcd.neural import device
from sbmcd.neural.device import SMALL_JOB, resolve_device, within_memory
from sbmcd.neural.world import ALONE, World


class Second(World):
    rank, size, local_rank, local_size = 1, 2, 1, 2

    def __init__(self, first_says=None):
        self.first_says = first_says

    def each(self, value):
        return [self.first_says, value]


@pytest.fixture
def gpus(monkeypatch):
    def install(count, fault=None, driver=True):
        def is_available():
            if fault and not count:
                warnings.warn(fault, stacklevel=1)
            return count > 0

        def try_out(gpu):
            if fault:
                raise RuntimeError(fault)

        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_available", is_available)
        monkeypatch.setattr(shutil, "which", lambda name: driver and name)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(device, "_try_out", try_out)

    return install


def chosen(name, world):
    """The device of a large job, and the notes."""
    observer = Notebook()
    taken = within_memory(
        lambda given: resolve_device(given, SMALL_JOB, world), name, world, observer
    )
    return taken.type, observer.notes


def test_auto_takes_a_gpu_for_large_jobs_only(gpus):
    gpus(1)
    assert resolve_device("auto", SMALL_JOB).type == resolve_device("cuda", 0).type == "cuda"
    assert resolve_device("auto", SMALL_JOB / 2).type == resolve_device("cpu", 1e99).type == "cpu"


def test_each_process_takes_the_gpu_of_its_local_rank(gpus):
    gpus(2)
    assert resolve_device("cuda", 0, Second()) == torch.device("cuda:1")


@pytest.mark.parametrize(
    ("count", "fault", "world", "cause"),
    [
        (0, None, ALONE, "no usable GPU"),
        (0, "The driver is too old (found 9). Please update.", ALONE, r"too old \(found 9\)\)"),
        (1, "CUDA error: no kernel image\nMore advice", ALONE, r"no kernel image\)"),
        (1, None, Second(), "a GPU of its own"),
        (2, None, Second("the first has none"), "the first has none"),
    ],
)
def test_a_gpu_that_cannot_run_is_refused_or_passed_over(gpus, count, fault, world, cause):
    gpus(count, fault)
    taken, (note,) = chosen("auto", world)
    assert taken == "cpu" and re.match(f"The network runs on the CPU, because .*{cause}", note)
    with pytest.raises(InputError, match=f"cuda is not available.*{cause}.*--device cpu"):
        chosen("cuda", world)


def test_auto_says_nothing_on_a_machine_without_a_gpu(gpus):
    gpus(0, driver=False)
    assert chosen("auto", ALONE) == ("cpu", [])


def test_the_test_of_a_device_passes_on_a_sound_one():
    assert device._try_out(torch.device("cpu")) is None


def test_other_devices_are_refused():
    with pytest.raises(InputError, match="Unknown"):
        resolve_device("mps", 10)


def too_large_for_a_gpu(name):
    if name != "cpu":
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 9.00 GiB.")
    return name


def test_auto_starts_anew_on_the_cpu_when_the_gpu_is_full():
    observer = Notebook(SILENT)
    assert within_memory(too_large_for_a_gpu, "auto", ALONE, observer) == "cpu"
    assert observer.notes == ["The GPU is out of memory, so the network runs on the CPU."]


@pytest.mark.parametrize(("name", "world"), [("cuda", ALONE), ("auto", Second())])
def test_otherwise_a_full_gpu_is_an_error(name, world):
    with pytest.raises(SbmcdError, match=r"GPU is out of memory.*--device cpu"):
        within_memory(too_large_for_a_gpu, name, world, SILENT)


def test_other_failures_are_not_blamed_on_the_gpu():
    with pytest.raises(MemoryError):
        within_memory(lambda _: torch.empty(1 << 60, dtype=torch.uint8), "auto", ALONE, SILENT)
    with pytest.raises(RuntimeError, match="size"):
        within_memory(lambda _: torch.ones(2) + torch.ones(3), "auto", ALONE, SILENT)
