import io
import os
import re
import sys

from sbmcd.cli.console import Terminal


class Screen(io.StringIO):
    def isatty(self):
        return True


def test_a_bar_shows_its_stage_and_the_time_left_inside_another_stage(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setenv("TERM", "xterm")
    terminal = Terminal()
    with terminal.stage("Comparing"), terminal.stage("Training", 4) as step:
        step()
        step()
        terminal.note("Halfway.")
        terminal._bars.refresh()
    shown = re.sub(r"\x1b\[[0-9;?]*\w", "", screen.getvalue())
    assert re.search(r"Comparing.*\nTraining.* 50% \d:\d\d:\d\d left", shown)
    assert "Halfway." in shown and sys.stderr is screen


def test_a_fit_goes_on_when_nobody_reads_its_messages(sbmcd, tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    (edges := tmp_path / "edges.csv").write_text("1,2\n2,3\n1,3\n")
    with os.fdopen(writer, "w") as unread, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", unread)
        run = sbmcd("fit", edges, "-o", tmp_path / "out.tsv", "--epochs", 1)
    assert run.status == 0 and (tmp_path / "out.tsv").read_text().count("\n") == 4
