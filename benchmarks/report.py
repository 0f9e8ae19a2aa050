"""What the report costs on a large graph: seconds to write, megabytes, and seconds to open.

    python benchmarks/report.py            # a generated graph of a million edges, with names
    python benchmarks/report.py EDGES

It needs Playwright and `chromium`. The time to write includes the summary and loading Matplotlib.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import sbmcd

_NODES = 100_000
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def fitted(edges: str | None) -> sbmcd.CommunityDetector:
    detector = sbmcd.CommunityDetector(epochs=2)
    if edges:
        return detector.fit(edges)
    planted = sbmcd.generate(nodes=_NODES, k=50, avg_degree=20, mixing=0.2, feature_dim=0)
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (_NODES, 12), np.uint8)
    names = [bytes(row).decode().title() for row in letters]
    return detector.fit(planted.adjacency, {"id": list(range(_NODES)), "name": names})


def measure(detector: sbmcd.CommunityDetector, path: Path) -> None:
    began = time.perf_counter()
    detector.save_report(path)
    print(f"Written in {time.perf_counter() - began:.1f} s; {path.stat().st_size / 1e6:.1f} MB.")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        steps = {
            "Opened": lambda: (page.goto(path.as_uri()), page.wait_for_selector("#panel button")),
            "Searched": lambda: page.fill("#search", "12"),
            "Showed a node": lambda: page.press("#search", "Enter"),
            "Zoomed": lambda: page.press("#map", "+"),
        }
        for name, step in steps.items():
            began = time.perf_counter()
            step()
            page.evaluate(_PAINTED)
            print(f"{name} in {time.perf_counter() - began:.1f} s.")
        print(page.text_content("#omissions") or "Nothing was left out.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(fitted(sys.argv[1] if sys.argv[1:] else None), Path(folder) / "report.html")
