"""Gives small sets to trl's real trainers, and records the ids and labels that they train on.

Usage: python -m scripts.record_trl DATA

It needs trl 1.20.0 with torch. The record goes to tests/recorded/trl.json. It also compares each
trainer with `tokviz.audit`, in the two ways that tests cannot: live, and with trl's own templates.
"""

import json
import sys
import tempfile
from pathlib import Path

import datasets
import transformers
import trl

import tokviz
from tests.support import trl_cases

RECORD = Path(__file__).parent.parent / "tests/recorded/trl.json"


def trainer_for(model: Path, rows: list[dict], settings: dict, work: Path) -> transformers.Trainer:
    tok = transformers.AutoTokenizer.from_pretrained(model)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(tok), num_hidden_layers=1, **sizes)
    (file := work / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    data = datasets.Dataset.from_json(str(file), cache_dir=tempfile.mkdtemp(dir=work))
    given = {"train_dataset": data, "processing_class": tok}
    options = {"output_dir": str(work), "use_cpu": True, "bf16": False, **settings}
    networks = [transformers.LlamaForCausalLM(config) for _ in range(2)]
    if "chosen" in rows[0]:
        return trl.DPOTrainer(*networks, args=trl.DPOConfig(**options), **given)
    return trl.SFTTrainer(networks[0], args=trl.SFTConfig(**options), **given)


def trained_by(trainer: transformers.Trainer) -> str:
    trainer.data_collator.pad_to_multiple_of = None
    digests = []
    for row in trainer.train_dataset:
        batch = trainer._get_collator_with_removed_columns(trainer.data_collator)([row])
        for side, ids in enumerate(batch["input_ids"]):
            if "labels" in batch:
                digests.append(trl_cases.digest(ids, batch["labels"][side]))
            else:
                size = batch["attention_mask"][side].sum()
                labels = ids.masked_fill(batch["completion_mask"][side] == 0, -100)
                digests.append(trl_cases.digest(ids[:size], labels[:size]))
    return trl_cases.summed_up(digests)


def outcome_of(name: str, case: trl_cases.Case, data: Path, work: Path) -> str:
    model, settings = data / "hf" / case.model, case.settings_in(work)
    found = {}
    try:
        trainer = trainer_for(model, case.rows, settings, work)
        trainer.get_train_dataloader()  # which refuses a set that has no rows left
    except Exception as error:
        print(f"{name}: trl raises {error!r:.100}")
        outcome = "error"
    else:
        live = tokviz.audit(trainer)
        rows = map(live.row, range(len(live.lengths)))
        sides = (side for row in rows for side in (row, row.rejected) if side is not None)
        found["live"] = trl_cases.summed_up([trl_cases.digest(s.ids, s.labels) for s in sides])
        print(f"{name}: live findings {[(each.rule, len(each.rows)) for each in live.findings]}")
        outcome = trained_by(trainer)
    tok = tokviz.load(model, loader="transformers")
    found["trl"] = trl_cases.audited(tokviz.audit(tok, case.rows, trainer="trl", settings=settings))
    for way in (way for way, ours in found.items() if ours != outcome):
        print(f"{name}: DIFFERS ({way})\n  trl:    {outcome}\n  tokviz: {found[way]}")
    return outcome


def main(data: Path) -> None:
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as work:
        cases = (trl_cases.CASES | trl_cases.WITH_TRL_INSTALLED).items()
        outcomes = {name: outcome_of(name, case, data, Path(work)) for name, case in cases}
    versions = {"trl": trl.__version__, "transformers": transformers.__version__}
    record = {"versions": versions, "cases": {name: outcomes[name] for name in trl_cases.CASES}}
    RECORD.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
