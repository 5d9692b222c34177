import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support import data, sharing, small
from tokviz.engine.kernel import cache as kernel_cache
from tokviz.engine.kernel import compiling

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["TOKENIZERS_PARALLELISM"] = "false"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or each child process spins idle threads as it starts
# All test processes share one compiled kernel, which raises an error for an index out of bounds.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ.setdefault("TOKVIZ_KERNEL_CACHE", str(data.REPOSITORY / ".pytest_cache" / "kernel"))
os.environ["MPLCONFIGDIR"] = str(data.REPOSITORY / ".pytest_cache" / "matplotlib")  # lists fonts

# The same examples on every run. TOKVIZ_EXAMPLES=5000 searches further.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TOKVIZ_EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
if "TOKVIZ_EXAMPLES" not in os.environ:
    # Hypothesis also draws the constants of whichever modules the earlier tests have imported.
    providers.is_local_module_file = lambda _path: False


def pytest_collection_finish():
    """Scanning the libraries and the large vocabularies for garbage takes a fifth of the time."""
    gc.freeze()
    gc.set_threshold(1_000_000)


def pytest_sessionfinish():
    """pytest and Python would each scan all that the tests have shared, for seconds."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """No test may touch the user's caches or settings, or the network."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in (
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "XDG_STATE_HOME",
            "HF_HOME",
            "TIKTOKEN_CACHE_DIR",
        ):
            patch.setenv(name, str(home / name))
        patch.delenv("HF_HUB_CACHE", raising=False)
        patch.setenv("HF_HUB_OFFLINE", "1")
        # The library has read those already, when the tests were collected.
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home / "HF_HOME" / "hub"))
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        yield


@pytest.fixture(autouse=True, scope="session")
def shared_work(private_home):
    if kernel_cache.is_sound():  # so that the first tests to gain by it need not come last
        compiling.load()
    with pytest.MonkeyPatch.context() as patch:
        sharing.share_between_tests(patch)
        yield


@pytest.fixture(scope="session")
def real():
    """The folder of published vocabularies and texts."""
    data.need(data.ROOT, "TOKVIZ_TEST_DATA")
    return data.ROOT


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """A folder of small vocabularies, trained by the reference libraries."""
    folder = tmp_path_factory.mktemp("made")
    small.build_all(folder)
    return folder
