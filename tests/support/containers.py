"""The same records in every container, written by the libraries that people use."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pyarrow
from pyarrow import ipc, parquet

PACKERS = {
    "none": bytes,
    "gzip": gzip.compress,
    "zstd": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
    "xz": lambda data: lzma.compress(data, preset=0),
    "bz2": bz2.compress,
}


def json_lines(records):
    return "".join(json.dumps(each) + "\n" for each in records).encode()


def delimited(records, delimiter=","):
    output = io.StringIO()
    writer = csv.DictWriter(output, list(records[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return output.getvalue().encode()


def columnar(records, new_writer):
    table, output = pyarrow.Table.from_pylist(records), io.BytesIO()
    with new_writer(output, table.schema) as writer:
        for batch in table.to_batches(max_chunksize=7):
            writer.write_batch(batch)
    return output.getvalue()


NESTING = {
    "lines": json_lines,
    "array": lambda records: json.dumps(records).encode(),
    "indented": lambda records: json.dumps(records, indent=2, ensure_ascii=False).encode(),
    "jq": lambda records: "\n".join(json.dumps(each, indent=2) for each in records).encode(),
    "parquet": lambda records: columnar(records, parquet.ParquetWriter),
    "arrow": lambda records: columnar(records, ipc.new_stream),
    "feather": lambda records: columnar(records, ipc.new_file),
}
WRITERS = NESTING | {
    "csv": delimited,
    "tsv": lambda records: delimited(records, "\t"),
    "semicolons": lambda records: delimited(records, ";"),
}
