"""Name the mistakes in a tokenizer's files, and in an input if one is given."""

from argparse import ArgumentParser, Namespace

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.doctor.diagnosis import diagnose
from tokviz.engine.labels import printable
from tokviz.engine.prompts.chat import Chat
from tokviz.engine.prompts.prompt import prompt_of

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold"}


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    parser.add_argument("--text", help="a text or a prompt")
    parser.add_argument(
        "--messages",
        metavar="F.json",
        help="a chat: a list of messages, or an object with them and tools",
    )
    parser.add_argument("--completion", metavar="TEXT", help="what follows the prompt")
    parser.add_argument("--max-length", type=int, metavar="N")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(arguments: Namespace) -> int:
    tokenizer, name = source_arguments.tokenizer(arguments), arguments.messages
    chat = Chat.from_json(text_arguments.file_text(name), name) if name else None
    text, completion = (
        None if each is None else text_arguments.typed(each)
        for each in (arguments.text, arguments.completion)
    )
    findings = diagnose(tokenizer, prompt_of(text, chat, completion, arguments.max_length))
    if arguments.json:
        terminal.write_json({"findings": [finding.as_json() for finding in findings]})
    else:
        console = terminal.console()
        for each in findings:
            console.print(
                f"{each.severity}: {each.title} [{each.rule}]", style=_STYLES[each.severity]
            )
            for line in filter(
                None, (each.message, f"Where: {each.where}", each.fix and f"Fix: {each.fix}")
            ):
                console.print(" ", printable(line))
        if not findings:
            console.print("No findings.")
    return int(any(finding.severity == "error" for finding in findings))
