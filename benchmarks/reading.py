"""Reading data files, beside the plainest loop over each container."""

import csv
import json
import tempfile
from pathlib import Path

from benchmarks.measure import Row, english, fresh, seconds, seconds_and_peak

_RECORDS = 100_000


def _write(folder, count):
    import pyarrow
    from pyarrow import parquet

    text = english()
    starts = (997 * n % (len(text) - 1000) for n in range(count))
    records = [{"id": n, "text": text[start : start + 1000]} for n, start in enumerate(starts)]
    with (folder / "JSON Lines").open("w") as file:
        file.writelines(json.dumps(each) + "\n" for each in records)
    (folder / "a JSON array").write_text(json.dumps(records))
    with (folder / "CSV").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *(each.values() for each in records)])
    parquet.write_table(pyarrow.Table.from_pylist(records), folder / "Parquet")


def _ours(path):
    from tokviz.engine.corpus.corpus import Corpus, CorpusReader

    texts = CorpusReader(Corpus([path])).texts()
    return seconds_and_peak(lambda: sum(len(chunk) for _, chunks in texts for chunk in chunks))


def _parquet_rows(file):
    from pyarrow import parquet

    batches = parquet.ParquetFile(file.name).iter_batches()
    return (each for batch in batches for each in batch.to_pylist())


_LOOPS = {
    "JSON Lines": ("json.loads", lambda file: map(json.loads, file)),
    "a JSON array": ("json.load", json.load),
    "CSV": ("csv.DictReader", csv.DictReader),
    "Parquet": ("pyarrow", _parquet_rows),
}


def _theirs(path):
    with path.open(encoding="utf-8", newline="") as file:
        return seconds(lambda: sum(len(each["text"]) for each in _LOOPS[path.name][1](file)))


def reading(count=_RECORDS):
    with tempfile.TemporaryDirectory() as folder:
        fresh(_write, Path(folder), count)
        for form, (peer, _) in _LOOPS.items():
            (taken, peak), theirs = (
                fresh(_ours, Path(folder, form)),
                fresh(_theirs, Path(folder, form)),
            )
            yield Row(f"Read {count:,} records of {form}", taken, peer, theirs, None)
            yield Row("Peak memory for that", peak, "budget", 250, unit="MB")


BENCHMARKS = (reading,)
