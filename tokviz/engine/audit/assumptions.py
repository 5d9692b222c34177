"""The sentence that says what an audit took for granted."""

from tokviz.engine.audit.run import Audit, Setup
from tokviz.engine.audit.trl.rows import is_for_dpo
from tokviz.engine.audit.trl.settings import VERSION
from tokviz.engine.doctor.findings import code

_PACKINGS = {
    "bfd": "rows are cut at their end to {:,} tokens and packed",
    "bfd_split": "rows are chopped and packed into {:,} tokens",
    "wrapped": "rows are joined and chopped into {:,} tokens, where they see each other",
}


def assumed(audit: Audit, max_length: int | None) -> str:
    """Says which tokenizer, what is trained on, where rows are cut, and what ends them."""
    setup, forms = audit.setup, [form for form, _ in audit.totals.forms.most_common()]
    learned = dict.fromkeys(form.reading.learned for form in forms if form.reading.learned)
    trained = f"the loss is on {' or '.join(learned) or 'nothing'}"
    if (trl := setup.settings.trl) and trl.assistant_only_loss and not setup.has_own_mask:
        trained += " (by tokviz's own mask, as trl's templates were not found)"
    clauses = [trained, _cut(setup, max_length), _end(setup, audit.totals.kinds)]
    return f"With {setup.tokenizer}{_trainer(setup)}, {clauses[0]}, {clauses[1]}, and {clauses[2]}."


def _trainer(setup: Setup) -> str:
    settings = setup.settings
    if settings.prepared:
        return f" and the rows that this {settings.prepared.trainer}'s collator gives"
    if settings.trl and not settings.has_prompts_for_trl:
        return f" and {'DPO' if is_for_dpo(settings.first) else 'SFT'} as in {VERSION}"
    return ""


def _cut(setup: Setup, max_length: int | None) -> str:
    trl = setup.settings.trl
    if max_length is None:
        return "rows are cut no further" if setup.settings.prepared else "no row is cut"
    if trl and trl.packs_by:
        return _PACKINGS[trl.packs_by].format(max_length)
    side = "start" if setup.side == "left" else "end"
    return f"rows are cut at their {side} to {max_length:,} tokens"


def _end(setup: Setup, kinds: set[str]) -> str:
    settings = setup.settings
    if "text" in kinds and settings.trl and not settings.has_prompts_for_trl:
        return f"trl appends {code(setup.end_token)} before any cut"
    if "text" in kinds and setup.appends_end:
        return "the tokenizer adds its end token to each text"
    return "only the template adds end tokens" if "chat" in kinds else "no end token is added"
