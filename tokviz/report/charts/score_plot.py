"""The scores of under-trained tokens, as a chart."""

import numpy as np

from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.undertrained import Undertrained
from tokviz.report.charts.plots import Plot, Series


def score_plot(tokenizer: Tokenizer, found: Undertrained) -> Plot:
    """From the lowest score up, so that untrained tokens show as a low shelf at the left."""
    scores, count = found.scores[found.ranked], len(found.ids)
    places = np.arange(1, len(scores) + 1)
    names = [str(labels_of(tokenizer)[token_id]) for token_id in found.ids]
    series = [
        Series("other tokens", places[count:], scores[count:]),
        Series("candidates", places[:count], scores[:count], names),
    ]
    logarithmic = (True, bool(scores.any()))
    return Plot("Place, from the lowest score", "Score", series, logarithmic, series_label="Kind")
