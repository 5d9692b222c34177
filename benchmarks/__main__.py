"""Prints each figure beside its peer from the same run.

Every measurement runs in a new process, so nothing is cached between them.
"""

import os
import platform
import sys
from importlib import import_module
from pkgutil import iter_modules

import benchmarks
from benchmarks.measure import DATA, fresh, load_kernel


def main():
    if not DATA.is_dir():
        sys.exit(f"{DATA} is missing. docs/development.md says what TOKVIZ_TEST_DATA must hold.")
    fresh(load_kernel)  # so that its cache is warm
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | tokviz | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for found in iter_modules(benchmarks.__path__, "benchmarks."):
        module = import_module(found.name)
        for benchmark in getattr(module, "BENCHMARKS", ()):
            name = f"{module.__name__}.{benchmark.__name__}"
            if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
                for row in benchmark():
                    print(row, flush=True)


if __name__ == "__main__":
    main()
