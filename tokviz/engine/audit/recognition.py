"""Tells a fine-tuning set from other files."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from tokviz.engine.audit.forms import form_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.preview import is_data
from tokviz.engine.corpus.records import RecordReader

_ROWS_SAMPLED = 10


def holds_training_rows(path: Path) -> bool:
    """Plain text does not count, as it may as well be meant for another view."""
    with suppress(TokvizError, OSError):
        if is_data(path):
            records = islice(RecordReader(Corpus([path])).records(), _ROWS_SAMPLED)
            forms = (form_of(each.fields, {}) for each in records if each.fields)
            return any(form and form.name != "plain text" for form in forms)
    return False
