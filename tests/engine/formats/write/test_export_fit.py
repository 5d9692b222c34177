"""What the Export menu says of a format, beside what exporting then does."""

import pytest

import tokviz
from tests.support.compare import load_quietly
from tokviz.engine.formats.write import exporting
from tokviz.engine.formats.write.exporting import cannot_hold, may_change_ids

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")


@pytest.mark.parametrize("name", ["bytes.json", "fallback.json", "small.tiktoken"])
def test_a_format_is_refused_only_if_that_was_foreseen(name, made, tmp_path):
    ours = load_quietly(made / name)
    for target in set(exporting.FORMAT_NAMES) - {"folder", "tokenizer.json"}:
        if cannot_hold(ours._inner, target):
            with pytest.raises(tokviz.TokvizError, match="cannot hold"):
                ours.save(tmp_path / target, target, force=True)
        else:
            ours.save(tmp_path / target, target, force=may_change_ids(ours._inner, target))
            assert (tmp_path / target).exists()
