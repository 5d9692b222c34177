"""The main job, in a real window on a real X server, with real key presses and clicks."""

import shutil
import subprocess
import sys

import pytest

from tests.support import data
from tokviz.ui.views.registry import VIEWS


@pytest.mark.slow
def test_journey(real, tmp_path):
    for program in ("Xvfb", "xdotool"):
        data.need(shutil.which(program), program)
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.journey", real, tmp_path],
        cwd=data.REPOSITORY,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    shots = {path.stem for path in tmp_path.glob("*.png")}
    assert shots == {"example", "picker", "stages", "presenting", *VIEWS}
