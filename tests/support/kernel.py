"""Chooses between the kernel and the plain loop, whatever a job's size and the tests before it."""

from contextlib import contextmanager
from unittest.mock import patch

from tokviz.engine.encoding import tiers


@contextmanager
def every_job_large():
    with patch.object(tiers, "LARGE_JOB", 0), patch.object(tiers, "_compiled", {}):
        yield


@contextmanager
def every_job_small():
    with patch.object(tiers, "LARGE_JOB", 10**12), patch.object(tiers, "_compiled", {}):
        yield


def with_kernel(tokenizer):
    """Has this tokenizer's texts go to the kernel, but for the very short ones."""
    tiers.expect_work(tokenizer, tiers.LARGE_JOB)
