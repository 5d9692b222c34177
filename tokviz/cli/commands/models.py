"""List the tokenizers that open by name: those in the caches, and well-known ones."""

from argparse import ArgumentParser, Namespace

from tokviz.cli import terminal
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.sources import listing
from tokviz.engine.tokenizer.labels import printable


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="part of a name, in any case and spacing")
    add("--hub", action="store_true", help="search the Hugging Face Hub, which is sent the query")
    add("--json", action="store_true")


def run(arguments: Namespace) -> None:
    query = " ".join(arguments.query)
    if arguments.hub and not query.strip():
        raise TokvizError("--hub needs a name to search for, as in `tokviz models llama --hub`.")
    if arguments.hub:
        found = listing.on_the_hub(query)
    else:
        found = listing.found_by(query, listing.known_models())
    if arguments.json:
        terminal.write_json({"models": list(map(_as_json, found))})
    elif found:
        rows = [
            [each.source, each.name, listing.ACCESS_WORDS[each.access], each.about]
            for each in found
        ]
        lines = [["Source", "Name", "Access", "About"], *rows]
        terminal.write_table([list(map(printable, line)) for line in lines], numeric=())
    else:
        advice = (
            "Try fewer words." if arguments.hub else "Add --hub to search the Hugging Face Hub."
        )
        terminal.tell(f"No tokenizer has that name. {advice}")


def _as_json(model: listing.Listed) -> dict[str, object]:
    return {
        "name": model.name,
        "source": model.source,
        "offline": model.access == "offline",
        "needs_login": model.access == "login",
        "copy_of": model.copy_of or None,
    }
