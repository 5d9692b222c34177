import pytest

from tests.support.kernel import every_job_small


@pytest.fixture(autouse=True)
def plain_loop():
    """The references are held against the plain loop, unless a test asks for the kernel."""
    with every_job_small():
        yield
