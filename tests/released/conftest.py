import subprocess
import sys

import pytest

from tests.support import warm_start


@pytest.fixture(autouse=True)
def warm_processes(monkeypatch):
    """Each command still has a process of its own, but need not import tokviz again."""
    run = subprocess.run

    def run_warm(command, **options):
        if command[0] == sys.executable and command[1] != "-c":
            command = warm_start.command(command)
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", run_warm)
