import errno
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from sbmcd.errors import InputError, SbmcdError
from sbmcd.formats.output import atomic_output, check_outputs
from sbmcd.formats.writers import write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links, modes and /dev")


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("old.tsv")
    path.write_text("earlier")
    return path


@pytest.mark.parametrize("link", [Path.hardlink_to, pytest.param(Path.symlink_to, marks=posix)])
def test_an_output_is_never_an_input(earlier, link):
    link(Path("link"), earlier)
    for name in ("./old.tsv", "link"):
        with pytest.raises(InputError, match="also an input"):
            check_outputs([name], [None, "old.tsv"])
    check_outputs(["old.tsv", None, None, os.devnull, os.devnull], ["other.tsv", "-"])


def test_files_differ_on_a_drive_that_does_not_number_them(earlier, monkeypatch):
    Path("other.tsv").touch()
    numbered = Path.stat

    def unnumbered(path, **keywords):
        mode, _, *rest = numbered(path, **keywords)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(Path, "stat", unnumbered)
    check_outputs(["old.tsv"], ["other.tsv"])
    with pytest.raises(InputError, match="also an input"):
        check_outputs(["./old.tsv"], ["old.tsv"])


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["a", "./a"], "another output"),
        (["."], "folder"),
        (["no/a"], "not exist"),
        ([""], "folder"),
    ],
)
def test_unwritable_outputs(earlier, outputs, cause):
    with pytest.raises(InputError, match=cause):
        check_outputs(outputs, [])


@posix
def test_replacing_keeps_links_and_permissions(earlier):
    earlier.chmod(0o600)
    Path("link").symlink_to(earlier)
    with atomic_output("link") as file:
        file.write(b"new")
        assert earlier.read_text() == "earlier"
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("new", 0o600)


def test_an_interrupt_leaves_the_earlier_file(earlier):
    with pytest.raises(KeyboardInterrupt), atomic_output("old.tsv") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (list(Path().iterdir()), earlier.read_text()) == ([earlier], "earlier")


def test_a_full_disk_leaves_every_earlier_file(earlier):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(SbmcdError, match="Cannot write big"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            with atomic_output("big") as big, atomic_output("old.tsv") as small:
                small.write(b"new")
                big.write(b"x" * 200)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(Path().iterdir()), earlier.read_text()) == ([earlier], "earlier")


@posix
def test_pipes(monkeypatch):
    reader, writer = os.pipe()
    with atomic_output(f"/dev/fd/{writer}") as file:
        file.write(b"rows")
    assert os.read(reader, 10) == b"rows"
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        monkeypatch.setattr("sys.stdout", closed)
        with atomic_output(None) as file:
            file.write(b"nobody reads this")


def test_windows_error_for_a_closed_pipe(earlier, monkeypatch):
    class Refusing(io.FileIO):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    def refusing(where, mode, buffering, closefd):
        return Refusing(where, mode, closefd)

    monkeypatch.setattr("sbmcd.formats.output.open", refusing, raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        monkeypatch.setattr("sys.stdout", closed)
        with atomic_output(None) as file:
            file.write(b"nobody reads this")
    with pytest.raises(SbmcdError, match="Invalid argument"), atomic_output("old.tsv") as file:
        file.write(b"a file is no pipe")


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_end_leaves_no_draft(earlier, name):
    code = f"""
import signal
from sbmcd.formats.output import atomic_output
signal.signal(signal.{name}, signal.SIG_DFL)
with atomic_output("other"), atomic_output("old.tsv") as file:
    file.write(b"new")
    signal.raise_signal(signal.{name})
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.Signals[name]
    assert (list(Path().iterdir()), earlier.read_text()) == ([earlier], "earlier")


@posix
def test_only_a_terminal_gets_control_characters_escaped(earlier):
    table, (screen, terminal) = pa.table({"node": ["a\x1b[2J\x9b"]}), os.openpty()
    write_table(table, None, f"/dev/fd/{terminal}")
    os.close(terminal)
    with os.fdopen(screen, "rb") as shown:
        assert [shown.readline(), shown.readline()] == [b"node\r\n", b"a\\x1b[2J\\x9b\r\n"]
    write_table(table, None, "old.tsv")
    assert earlier.read_text("utf-8") == "node\na\x1b[2J\x9b\n"
