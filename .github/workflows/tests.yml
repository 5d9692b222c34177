name: Tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TOKVIZ_TOKENIZERS_1: ${{ github.workspace }}/.venv-tokenizers-1
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libxkbcommon0 libdbus-1-3 fonts-dejavu-core
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pip install --no-deps --target "$TOKVIZ_TOKENIZERS_1" tokenizers==1.0.0
      - if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy && lint-imports && scripts/check-page-scripts
      # The published vocabularies are not in the repository, so their tests are skipped here.
      - run: python -m pytest --numprocesses auto -m "not sweep"
