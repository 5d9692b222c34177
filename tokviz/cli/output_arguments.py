"""The argument that lets an output replace what is in its way."""

from argparse import ArgumentParser


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let an output replace data, a read-only file or another model's tokenizer",
    )
