"""Show a request, a chat or a response as tokens, or where two of them part."""

from argparse import ArgumentParser, Namespace

from tokviz.cli import finding_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.sections import Section, sections_of
from tokviz.engine.serving.bodies import read_body
from tokviz.engine.serving.responses import Answer
from tokviz.engine.serving.served import Served, compare, serve
from tokviz.engine.tokenizer.labels import labels_of, printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.examination import size_of

_AROUND_THE_PARTING = 8  # tokens


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser, as_trainers_do=True)
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        help="JSON: a request, a response or a list of messages; - for standard input",
    )
    text_arguments.add_encoding(parser)
    finding_arguments.add_arguments(parser)
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> int:
    names = arguments.files
    if len(names) > 2:
        raise TokvizError(f"Give one file or two, and not {len(names)}.")
    bodies = [read_body(text_arguments.file_text(name, arguments.encoding), name) for name in names]
    tokenizer = source_arguments.tokenizer(arguments)
    inputs = [serve(tokenizer, body, name) for body, name in zip(bodies, names, strict=True)]
    parting = compare(tokenizer, *inputs) if len(inputs) == 2 else None
    if arguments.json:
        first, *second = (_as_json(each, arguments) for each in inputs)
        more = (
            {"shared": parting.shared, "cause": parting.sentence, "second": second[0]}
            if parting
            else {}
        )
        terminal.write_json(first | more)
    elif parting:
        for name, each in zip(names, inputs, strict=True):
            _print_near(tokenizer, name, each, parting.shared, arguments)
        terminal.console().print(printable(parting.sentence))
    else:
        _print(tokenizer, inputs[0], arguments)
    return finding_arguments.exit_status([f for each in inputs for f in each.findings], arguments)


def _as_json(served: Served, arguments: Namespace) -> dict[str, object]:
    document: dict[str, object] = {"read_as": served.rules, "text": None, "ids": [], "labels": []}
    if answer := served.answer:
        document |= {
            "text": answer.text,
            "ids": [each.id for each in answer.tokens],
            "probabilities": [each.probability for each in answer.tokens],
            "prompt_ids": answer.prompt_ids,
        }
    elif (tokens := served.model_input) is not None:
        document |= {
            "text": tokens.text,
            "ids": tokens.ids.tolist(),
            "labels": tokens.labels.tolist(),
        }
    findings = finding_arguments.kept(served.findings, arguments)
    return document | {"findings": [each.as_json() for each in findings]}


def _print(tokenizer: Tokenizer, served: Served, arguments: Namespace) -> None:
    console, tokens = terminal.console(), served.model_input
    console.print(printable(served.rules))
    if served.answer:
        _print_answer(served.answer)
    elif tokens is not None:
        console.print(f"\n{printable(tokens.text)}\n")
        for section in sections_of(tokens) or [Section("prompt", None, range(len(tokens)))]:
            _print_section(tokenizer, tokens, section)
        console.print(f"\n{size_of(tokens)}.")
    finding_arguments.show(finding_arguments.kept(served.findings, arguments))


def _print_section(tokenizer: Tokenizer, tokens: ModelInput, section: Section) -> None:
    own, labels = slice(section.tokens.start, section.tokens.stop), labels_of(tokenizer)
    number = "" if section.message is None else f"{section.message + 1} "
    chips = terminal.chips([labels[each] for each in tokens.ids[own].tolist()])
    console = terminal.console()
    console.print(printable(f"{number}{section.title} ({len(section.tokens):,}):"), chips)
    if tokens.trained[own].any():
        console.print("  labels:", *tokens.labels[own].tolist())


def _print_answer(answer: Answer) -> None:
    terminal.console().print(terminal.chips([each.label for each in answer.tokens]))
    lines = [
        (
            "?" if each.id is None else str(each.id),
            "" if each.probability is None else f"{each.probability:.1%}",
            str(each.label),
        )
        for each in answer.tokens
    ]
    terminal.write_table(lines, {0, 1})


def _print_near(
    tokenizer: Tokenizer, name: str, served: Served, shared: int, arguments: Namespace
) -> None:
    """Prints one of two inputs, with a bar at the place where they part."""
    assert served.model_input is not None
    ids, labels = served.model_input.ids.tolist(), labels_of(tokenizer)
    start = max(shared - _AROUND_THE_PARTING, 0)
    before, after = (
        terminal.chips([labels[each] for each in part])
        for part in (ids[start:shared], ids[shared : shared + _AROUND_THE_PARTING])
    )
    console = terminal.console()
    console.print(printable(f"{name}: {size_of(served.model_input)}. {served.rules}"))
    console.print(" …" if start else " ", before, "│", after)
    finding_arguments.show(finding_arguments.kept(served.findings, arguments), none="")
