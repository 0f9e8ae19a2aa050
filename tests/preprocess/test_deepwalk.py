import os
import subprocess
import sys


def test_it_loads_where_numba_has_no_folder_for_its_cache():
    """That locator serves only files inside a zip archive."""
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    command = [sys.executable, "-c", "import sbmcd.preprocess.deepwalk"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
