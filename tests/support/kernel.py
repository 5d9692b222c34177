"""Sends small jobs to the kernel, which would leave them to the plain loop."""

from contextlib import contextmanager
from unittest.mock import patch

from tokviz.engine.encoding import tiers


@contextmanager
def every_job_large():
    with patch.object(tiers, "LARGE_JOB", 0), patch.object(tiers, "_compiled", {}):
        yield
