"""The arguments that say what an output may replace, and what goes with a tokenizer."""

from argparse import ArgumentParser
from pathlib import Path


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let an output replace data, a read-only file or another model's tokenizer",
    )


def add_weights(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--weights",
        type=Path,
        metavar="PATH",
        help="the base model's folder, whose safetensors are saved with rows for the new ids",
    )
