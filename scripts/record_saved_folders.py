"""Gives saved folders to transformers 4.57 and llama.cpp, and records what they make of them.

Usage: python -m scripts.record_saved_folders DATA PYTHON_4 TORCH_PYTHON CONVERTER TOKENIZE

PYTHON_4 has transformers 4.57. TORCH_PYTHON runs CONVERTER, llama.cpp's convert_hf_to_gguf.py, and
TOKENIZE is its llama-tokenize. The record goes to tests/recorded/saved_folders.json.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import tokviz
from tests.support import saved_cases

RECORD = Path(__file__).parent.parent / "tests/recorded/saved_folders.json"
DESCRIBE = """
import json, sys, transformers
tok = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
ids = tok(json.loads(sys.argv[2]))["input_ids"]
about = {"class": type(tok).__name__, "ids": ids, "decoded": tok.batch_decode(ids)}
roles = {name: getattr(tok, f"{name}_token_id") for name in ("bos", "eos", "pad", "unk")}
print(json.dumps(about | roles | {"sides": [tok.padding_side, tok.truncation_side]}))
"""


def output_of(*words: object, given: str = "") -> str:
    done = subprocess.run(list(map(str, words)), input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main(data: Path, python_4: str, torch_python: str, converter: str, tokenize: str) -> None:
    def by_transformers(folder: Path) -> dict[str, object]:
        texts = json.dumps(saved_cases.TEXTS)
        return json.loads(output_of(python_4, "-I", "-c", DESCRIBE, folder, texts))

    def by_llama_cpp(folder: Path) -> list[list[int]]:
        gguf = folder.with_suffix(".gguf")
        output_of(torch_python, converter, folder, "--vocab-only", "--outfile", gguf)
        words = (tokenize, "-m", gguf, "--ids", "--stdin", "--no-escape", "--log-disable")
        return [json.loads(output_of(*words, given=text)) for text in saved_cases.TEXTS]

    record = {}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        sources = {
            name: saved_cases.source_folder(data, name, work) for name in saved_cases.SOURCES
        }
        for name, source in sources.items():
            tokviz.load(source).save(work / f"{name}-copy", "folder")
            assert by_transformers(work / f"{name}-copy") == by_transformers(source), name
        for name, edit in saved_cases.EDITS:
            folder = work / f"{name}-{edit}"
            saved_cases.edited(tokviz.load(sources[name]), edit, data).save(folder, "folder")
            record[folder.name] = {"transformers 4.57": by_transformers(folder)}
            if (folder / "tokenizer.model").exists():
                record[folder.name]["llama.cpp"] = by_llama_cpp(folder)
    lines = (
        f"{json.dumps(name)}: {json.dumps(each, ensure_ascii=False)}"
        for name, each in record.items()
    )
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
