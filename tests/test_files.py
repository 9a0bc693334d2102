import signal
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_during_a_write_leaves_only_the_old_file(tmp_path):
    (tmp_path / "kept.csv").write_text("old")
    script = f"""
import pathlib, signal
from affinelogic.files import replacing
with replacing(pathlib.Path({str(tmp_path / "kept.csv")!r})) as scratch:
    scratch.write_text("new")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.csv", "old")]
