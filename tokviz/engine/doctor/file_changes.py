"""What a fix changes in a model's files."""

import json
from dataclasses import dataclass
from difflib import unified_diff

from tokviz.engine.files.model_files import TEMPLATE_FOLDER, TOKENIZER_CONFIG
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.formats.write.folder_configs import saved_configs
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_VOCABULARY = "tokenizer.json"
_MOST_LINES = 400  # of one file's diff

_Versions = dict[str, tuple[str, str]]  # by a file's name, its text before and after


@dataclass(frozen=True)
class FileChanges:
    diff: str
    to_copy: list[str]  # from a saved copy into the model's folder

    @property
    def advice(self) -> str:
        if not self.to_copy:
            return "Use the saved folder in place of the original."
        names = " and ".join(filter(None, [", ".join(self.to_copy[:-1]), self.to_copy[-1]]))
        return f"Copy {names} from the saved folder into the model's."


def _as_text(document: object) -> str:
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _configs(old: Tokenizer, new: Tokenizer) -> _Versions:
    """Returns each config before and after the fix.

    Saving also tidies a config, so only the entries that the fix changes are made to differ.
    """
    before, after = (saved_configs(each, keep_class=True) for each in (old, new))
    versions = {}
    for name, document in after.items():
        saved, read = before.get(name, {}), old.meta.configs.get(name, {})
        changed = {key for key in saved | document if saved.get(key) != document.get(key)}
        was = {key: read.get(key, saved.get(key)) for key in changed if key in read or key in saved}
        original = {k: was.get(k, v) for k, v in document.items() if k in was or k not in changed}
        versions[name] = (_as_text(original | was) if name in before else "", _as_text(document))
    return versions


def _template_files(tokenizer: Tokenizer) -> dict[str, str]:
    return {
        "chat_template.jinja" if name == "default" else f"{TEMPLATE_FOLDER}/{name}.jinja": source
        for name, source in tokenizer.meta.chat_templates.items()
    }


def _vocabulary(old: Tokenizer, new: Tokenizer) -> _Versions:
    if old.meta.format != new.meta.format and old.model is new.model:
        return {_VOCABULARY: ('"version": "2.0"\n', '"version": "1.0"\n')}
    stages = [(t.model, t.added_tokens, t.post_processors, t.meta.stored) for t in (old, new)]
    if stages[0] == stages[1]:
        return {}
    if old.model is not new.model:
        return {_VOCABULARY: ("", "(the whole vocabulary, with its new ids)\n")}
    before, after = (json.loads(tokenizer_json_writer.write(each)) for each in (old, new))
    del before["model"], after["model"]
    return {_VOCABULARY: (_as_text(before), _as_text(after))}


def _diff(name: str, before: str, after: str) -> str:
    lines = list(
        unified_diff(before.split("\n"), after.split("\n"), f"a/{name}", f"b/{name}", lineterm="")
    )
    rest = [f"… and {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
    return "\n".join([*lines[:_MOST_LINES], *rest, ""])


def file_changes(old: Tokenizer, new: Tokenizer) -> FileChanges:
    before, templates = _template_files(old), _template_files(new)
    versions = _vocabulary(old, new) | _configs(old, new)
    versions |= {name: (before.get(name, ""), source) for name, source in templates.items()}
    changed = {name: texts for name, texts in versions.items() if texts[0] != texts[1]}
    to_copy = list(changed)
    if TOKENIZER_CONFIG in changed and "chat_template" in old.meta.configs.get(
        TOKENIZER_CONFIG, {}
    ):
        to_copy += [name for name in templates if name not in changed]  # they move out of it
    in_folder = old.meta.configs or (old.meta.path and old.meta.path.name == _VOCABULARY)
    diff = "".join(_diff(name, *texts) for name, texts in changed.items())
    return FileChanges(diff, to_copy if in_folder else [])
