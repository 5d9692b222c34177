"""Checks with torch that a model still works after it is pruned and then extended.

Usage: python scripts/check_saved_model.py MODEL_FOLDER DATA

MODEL_FOLDER holds HuggingFaceTB/SmolLM2-135M-Instruct with its weights, and DATA is the test data.
The Python that runs this needs tokviz, torch and transformers.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

CHAT = [
    {"role": "user", "content": "Where does the sun rise?"},
    {"role": "assistant", "content": "The sun rises in the east."},
]


def tokviz(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "tokviz", *map(str, words)], check=True)


def run_model(folder: Path) -> tuple[list[int], torch.Tensor]:
    ids = AutoTokenizer.from_pretrained(folder).apply_chat_template(CHAT)["input_ids"]
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        return ids, model(torch.tensor([ids])).logits[0]


def main(base: Path, data: Path, work: Path) -> None:
    english, russian = (min(data.glob(f"text/{code}-*")) for code in ("en", "ru"))
    pruned, extended = work / "pruned", work / "extended"
    tokviz("prune", base, "--corpus", english, "--vocab-size", 16000, "-o", pruned)
    tokviz("train", russian, "--base", pruned, "--add", 500, "--weights", base, "-o", extended)

    id_map = json.loads((extended / "ids_in_base.json").read_bytes())
    kept = {new: old[0] for new, old in enumerate(id_map) if len(old) == 1}
    (old_ids, old_logits), (new_ids, new_logits) = run_model(base), run_model(extended)
    assert [kept[each] for each in new_ids] == old_ids, "The chat's tokens were not all kept."
    gap = (new_logits[:, list(kept)] - old_logits[:, list(kept.values())]).abs().max().item()
    print(f"{len(id_map):,} ids, of which {len(kept):,} are kept. Their logits differ by {gap:g}.")
    assert gap < 1e-4


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
