"""Labels in other scripts are drawn with installed fonts."""

import warnings

import numpy as np
import pytest

from tests.support import data
from tokviz.report.charts import charts
from tokviz.report.charts.chart_drawing import figure_of
from tokviz.report.charts.chart_request import ChartRequest
from tokviz.report.charts.plots import Plot, Series

NAMES = ["词元", "हिन्दी", "العربية"]


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_no_label_is_escaped_or_left_without_a_glyph(kind):
    data.need("/usr/share/fonts/truetype/wqy", "fonts-wqy-microhei")
    series = Series(NAMES[0], np.arange(1.0, 4), np.arange(3))
    request = ChartRequest(Plot("x", "y", [series], categories=NAMES))
    assert [each.get_text() for each in figure_of(request).axes[0].get_yticklabels()] == NAMES
    with warnings.catch_warnings(action="error"):  # matplotlib warns of a missing glyph
        assert charts.content(request, kind)
