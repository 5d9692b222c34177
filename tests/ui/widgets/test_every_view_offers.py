"""No picture and no table, in any view, is without copying and saving."""

from PySide6.QtWidgets import QAbstractItemView, QComboBox, QHeaderView, QTextEdit, QWidget

from tests.support.chat_rows import write_lines
from tokviz.ui.tokens.phrase import PhraseView
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets.export_actions import offer_of, offers_on_screen
from tokviz.ui.widgets.facts import FactList
from tokviz.ui.widgets.plain import ShortLabel

WORDS_OR_CONTROLS = (PhraseView, ShortLabel, QComboBox, QHeaderView)


def is_table(widget):
    in_choice = widget.window().windowType().name == "Popup"
    return isinstance(widget, QAbstractItemView | FactList) and not in_choice


def paints_itself(widget):
    ours = (kind for kind in type(widget).__mro__ if kind.__module__.startswith("tokviz."))
    return any("paintEvent" in vars(kind) for kind in ours)


def what_lacks(widget):
    if isinstance(widget, WORDS_OR_CONTROLS):
        return None
    if not (is_table(widget) or paints_itself(widget) or isinstance(widget, QTextEdit)):
        return None
    offer = offer_of(widget)
    lacking = {
        "a table": is_table(widget) and not offer.table,
        "a picture": paints_itself(widget) and not offer.has_picture,
        "an offer": not offer.kinds,
        "a name for the Edit menu": not widget.accessibleName(),
    }
    return next((what for what, lacks in lacking.items() if lacks), None)


def test_every_picture_and_table_can_be_taken_away(app, tmp_path):
    app.retype("the lower naïve lowest")
    app.workspace.select(range(1))
    app.click(app.tab("train").start)
    app.settle()
    write_lines(tmp_path / "rows.jsonl", [{"text": "one 😎"}, {"text": "two"}])
    app.tab("data").open([tmp_path / "rows.jsonl"])
    faults = set()
    for name in sorted(VIEWS, key="compression".__eq__):
        view = app.tab(name)
        if name != "compression":  # its charts take seconds, and its own tests save them
            app.settle()
            offers = offers_on_screen(view)
            assert offers, name
            for offer in offers:
                assert not offer.painting or not offer.painting().size.isEmpty()
                if table := offer.table and offer.table():
                    assert len(next(iter(table.rows))) == len(table.headings)
        parts = ((each, what_lacks(each)) for each in view.findChildren(QWidget))
        faults |= {f"{name}: {type(each).__name__} lacks {what}" for each, what in parts if what}
    assert faults == set()
