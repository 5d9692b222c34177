"""Name the mistakes in a tokenizer's files, and in an input if one is given."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from tokviz.cli import (
    finding_arguments,
    output_arguments,
    source_arguments,
    terminal,
    text_arguments,
)
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor import fixes
from tokviz.engine.doctor.diagnosis import diagnose
from tokviz.engine.doctor.file_changes import FileChanges, file_changes
from tokviz.engine.formats.write import exporting
from tokviz.engine.model_input.prompt import Prompt, prompt_of
from tokviz.engine.saving.saving import save_tokenizer
from tokviz.engine.serving.bodies import Body, read_body
from tokviz.engine.serving.served import chat_in, diagnose_request
from tokviz.engine.sources.transformers_check import is_from_model_folder
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    parser.set_defaults(checks_loaders=True)
    parser.add_argument("--text", help="a text or a prompt")
    parser.add_argument(
        "--messages",
        metavar="F.json",
        help="a list of messages, an object with them and variables such as tools, or a request",
    )
    parser.add_argument("--completion", metavar="TEXT", help="what follows the prompt")
    parser.add_argument("--max-length", type=int, metavar="N")
    parser.add_argument(
        "--add-special-tokens",
        action=BooleanOptionalAction,
        help="whether the post-processor adds its tokens (default: to a text, and not to a chat)",
    )
    parser.add_argument(
        "--weights",
        metavar="PATH",
        type=Path,
        help="the model's safetensors file or folder (default: those beside the tokenizer)",
    )
    text_arguments.add_encoding(parser)
    parser.add_argument(
        "--fix",
        metavar="RULE",
        type=finding_arguments.rule_name,
        action="append",
        default=[],
        help="apply this rule's fix to a copy, and show the diff; may be repeated",
    )
    parser.add_argument("-o", "--output", metavar="FOLDER", help="where the fixed copy goes")
    finding_arguments.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    output_arguments.add_overwrite(parser)


def _prompt(arguments: Namespace, body: Body | None) -> Prompt | None:
    if body and body.kind != "row":
        given = (arguments.text, arguments.completion, arguments.max_length)
        if body.kind == "response" or any(
            e is not None for e in (*given, arguments.add_special_tokens)
        ):
            raise TokvizError(
                f"{arguments.messages} is a {body.kind}, which holds its own input and settings. "
                "Give it alone to `tokviz chat`."
            )
        return None
    chat = chat_in(body, arguments.messages) if body else None
    text, completion = (
        None if each is None else text_arguments.typed(each)
        for each in (arguments.text, arguments.completion)
    )
    return prompt_of(text, chat, completion, arguments.max_length, arguments.add_special_tokens)


def _fix(
    tokenizer: Tokenizer, prompt: Prompt | None, arguments: Namespace
) -> tuple[Tokenizer, FileChanges]:
    fixed = tokenizer
    for rule in dict.fromkeys(arguments.fix):
        fixed = fixes.repair(fixed, rule, prompt)
    changes = file_changes(tokenizer, fixed)
    terminal.notes(fixes.new_token_notes(tokenizer, fixed))
    if arguments.output:
        saved = save_tokenizer(
            fixed,
            arguments.output,
            exporting.FOLDER,
            base=tokenizer,
            overwrite=arguments.overwrite,
            keep_class=True,
        )
        terminal.notes(saved.notes)
        terminal.tell(f"Saved {arguments.output}. {changes.advice}")
    else:
        terminal.tell("Nothing was saved. To save the fixed copy, add -o FOLDER.")
    if is_from_model_folder(tokenizer):
        terminal.tell(
            "The copy is not compared with transformers or with the folder's other files. "
            "For that, run the doctor on the model again once you have copied the files back."
        )
    return fixed, changes


def run(arguments: Namespace) -> int:
    if arguments.output and not arguments.fix:
        raise TokvizError("-o names the folder for a fixed copy. Say what to fix, with --fix RULE.")
    name, tokenizer = arguments.messages, source_arguments.tokenizer(arguments)
    body = read_body(text_arguments.file_text(name, arguments.encoding), name) if name else None
    prompt, changes = _prompt(arguments, body), None
    if arguments.fix:
        tokenizer, changes = _fix(tokenizer, prompt, arguments)
    if body and body.kind == "request":
        found = diagnose_request(tokenizer, body.document, arguments.weights, name)
    else:
        found = diagnose(tokenizer, prompt, arguments.weights)
    findings = finding_arguments.kept(found, arguments)
    if arguments.json:
        fix = {"diff": changes.diff, "copy_back": changes.to_copy} if changes else {}
        terminal.write_json({"findings": [finding.as_json() for finding in findings], **fix})
    else:
        terminal.write(printable(changes.diff) + "\n" if changes else "")
        of_files = fixes.offered(tokenizer, None, [each for each in findings if not each.tokens])
        fixable = {each.rule for each in of_files if each.remedy}
        finding_arguments.show(
            findings, fixable, "The copy has no findings." if changes else "No findings."
        )
    return finding_arguments.exit_status(findings, arguments)
