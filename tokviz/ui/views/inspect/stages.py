"""The pipeline: a row of stages, with the chosen one's settings and its effect on the text."""

from dataclasses import replace
from functools import cached_property, partial
from weakref import ref

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QButtonGroup, QPushButton, QStackedWidget, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing.splitting import with_split
from tokviz.engine.explain.stage_changes import StageChanges, stage_changes
from tokviz.engine.patterns import splits
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.report.stage_facts import stage_facts
from tokviz.ui.state.open_tokenizers import OpenTokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.views.inspect.pattern_pane import STEP, PatternPane, before_pattern_edit
from tokviz.ui.views.inspect.stage_cells import StageCells
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.widgets.controls import MenuButton, button
from tokviz.ui.widgets.export_actions import offer_picture
from tokviz.ui.widgets.facts import FactList
from tokviz.ui.widgets.folding import Wrapping
from tokviz.ui.widgets.layout import column, row, scrolling, splitter
from tokviz.ui.widgets.plain import ShortLabel, label
from tokviz.workspace.options import OWN_PATTERN, has_a_books_rules, with_usual_choices

_LONGEST = 600  # characters; more than that cannot be taken in once for every stage
_AFTER_TYPING = 30  # milliseconds, so that the key is painted first
_TRIAL = "The model has only learned the old pattern."


def _title(stage: StageChanges) -> str:
    if stage.marks:
        return "Split"
    if stage.name == "ByteLevel" and stage.stage != "post-processor":
        return "Bytes as letters"
    has_own_name = stage.subject is not None and stage.stage != "added tokens"
    if has_own_name and " " not in stage.name:
        return stage.name
    return "Words" if stage.stage == "model" else stage.stage.capitalize()


class Stages(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAccessibleName("Stages")
        self._workspace, theme = workspace, workspace.theme
        self.stages: list[StageChanges] = []
        self.chosen = 0
        self.buttons: list[QPushButton] = []  # any beyond the stages are hidden
        self._shown: object = None
        self._group, self._row = QButtonGroup(self), Wrapping(stretches=True)
        self.facts = FactList("The stage's settings")
        self.pieces = Canvas(theme, "The text after the stage")
        self.pieces.hint = "What the stage makes of the text appears here."
        self.heading, self.key = label(role="title"), ShortLabel()
        self.remark = label(role="muted", wraps=True)
        known = {name: partial(self._split_by, name) for name in splits.BY_NAME}
        self.add_split = MenuButton("Split by a pattern", known, hint="In a copy, to try it out.")
        self.train = button("Train with this pattern…", self._train)
        self.compare = button("Compare with the original", self._compare)
        self._lay_out()
        self.setFocusProxy(self.pieces)
        self._group.idToggled.connect(lambda number, on: self.choose(number) if on else None)
        soon = workspace.jobs.later(_AFTER_TYPING, self._refresh)
        WhenVisible(self, soon.start, workspace.document_changed, workspace.selection_changed)
        WhenVisible(self, self._refresh, workspace.tokenizers_changed, theme.changed)
        offer_picture(self)

    def _lay_out(self) -> None:
        theme, settings, result = self._workspace.theme, QWidget(), QWidget()
        settings.setLayout(column(label("Settings", "title"), self.facts, None))
        self._left = QStackedWidget()
        self._left.addWidget(scrolling(settings))
        head = row(self.heading, self.key)
        head.setStretchFactor(self.key, 1)
        actions = form(theme, row(self.train, self.compare, self.add_split, None))
        result.setLayout(column(head, self.pieces, self.remark, actions))
        layout = column(
            self._row, halves := splitter({self._left: 55, result: 45}, across=True), spacing=10
        )
        layout.setStretchFactor(halves, 1)
        self.setLayout(layout)

    @cached_property
    def pattern(self) -> PatternPane:
        """Built when the stages first show, so that the window opens sooner."""
        pane = PatternPane(self._workspace)
        self._left.addWidget(pane)
        return pane

    def step(self, by: int) -> bool:
        """Goes to the next stage, or the one before. False if there is none."""
        if not 0 <= self.chosen + by < len(self.stages):
            return False
        self.choose(self.chosen + by)
        return True

    def _excerpt(self) -> tuple[int, int]:
        """Returns the span to show: all of a short text, or from the selected token's line on."""
        document, selection = self._workspace.document, self._workspace.selection
        if len(document.text) <= _LONGEST or not selection:
            return 0, min(len(document.text), _LONGEST)
        position = document[selection[0]].start
        earliest = max(position - _LONGEST // 2, 0)
        start = document.text.rfind("\n", earliest, position) + 1 or earliest
        return start, min(start + _LONGEST, len(document.text))

    def _refresh(self) -> None:
        document, excerpt = self._workspace.document, self._excerpt()
        if self._shown == (wanted := (ref(document), excerpt, self._workspace.theme.look)):
            return
        self._shown, before = wanted, list(map(_title, self.stages))
        try:
            self.stages = stage_changes(document.encoder, document.text[slice(*excerpt)])
        except TokvizError:  # the card says why, and the pattern can still be mended
            self.stages = stage_changes(replace(document.encoder, options=EncodeOptions()), "")
        while len(self.buttons) < len(self.stages):
            self.buttons.append(button("", lambda: None, "stage"))
            self.buttons[-1].setCheckable(True)
            self._group.addButton(self.buttons[-1], len(self.buttons) - 1)
        for number, (each, stage) in enumerate(zip(self.buttons, self.stages, strict=False), 1):
            each.setText(f"{number}  {_title(stage)}\n{stage.summary}")
        self._row.set_widgets(self.buttons[: len(self.stages)])
        is_alike = before == list(map(_title, self.stages))
        self.choose(self.chosen if is_alike else self._most_telling())

    def _most_telling(self) -> int:
        """Picks the stage with the pattern that was on show, or else the first that cuts."""

        def interest(stage: StageChanges) -> tuple[bool, ...]:
            pattern = stage.marks and stage.marks.split.pattern
            return (
                pattern == self.pattern.pattern,
                bool(pattern),
                stage.stage in ("pre-tokenizer", "model"),
            )

        return self.stages.index(max(self.stages, key=interest))

    def choose(self, number: int) -> None:
        workspace, stage, self.chosen = self._workspace, self.stages[number], number
        with QSignalBlocker(self._group):
            self.buttons[number].setChecked(True)
        tokenizer = workspace.document.tokenizer
        if stage.marks:
            self.pattern.show_stage(stage)
        else:
            self.facts.show_facts(stage_facts(tokenizer, stage))
        self._left.setCurrentIndex(bool(stage.marks))
        cells = StageCells(stage, labels_of(tokenizer))
        self.pieces.set_selection(range(0), reveal=False)
        self.pieces.show_cells(cells, partial(ChipRows, with_ids=bool(stage.ids)))
        self.heading.setText("Tokens" if stage.ids else "Pieces")
        self.key.setText(
            cells.key
            or ("The small number is the alternative that took it." if stage.marks else "")
        )
        self._show_remark()
        self.train.setVisible(bool(stage.marks))
        self.compare.setVisible(bool(stage.marks and self._original()))
        self.add_split.setVisible(not any(each.marks for each in self.stages))

    def _show_remark(self) -> None:
        (start, end), text = self._excerpt(), self._workspace.document.text
        self.remark.setText(f"Characters {start:,}–{end:,}. Move the caret to see another part.")
        self.remark.setVisible(end - start < len(text))

    def edit_note(self) -> str:
        """Says that the pattern is not the model's own, with a short text's count before."""
        workspace, earlier = self._workspace, before_pattern_edit(self._workspace)
        if earlier is None or len(workspace.text) > _LONGEST or workspace.live.problem:
            return _TRIAL if earlier else ""
        count = len(earlier.plain_ids(workspace.text, workspace.encoder.options))
        return f"{count:,} before your edit. {_TRIAL}"

    def _original(self) -> OpenTokenizer | None:
        opened = self._workspace.opened
        original = opened.holding(opened.ancestor_of(opened.current.tokenizer))
        return None if original is opened.current else original

    def _split_by(self, name: str) -> None:
        self._workspace.opened.edit(with_split(self._workspace.tokenizer, name), STEP)

    def _compare(self) -> None:
        workspace, original = self._workspace, self._original()
        assert original
        pair = {"first": original.handle, "second": workspace.opened.current.handle}
        workspace.options.compare.change(**pair, only_pair=True)
        workspace.show_view("compare")

    def _train(self) -> None:
        options = self._workspace.options.train
        chosen = options.value
        if has_a_books_rules(chosen):
            chosen = with_usual_choices(chosen)
        try:
            source = self.pattern.pattern.portable()
        except TokvizError as error:
            self._workspace.report(TokvizError(f"Train cannot take this pattern: {error}."))
            return
        training = replace(chosen.training, split=OWN_PATTERN)
        options.set(replace(chosen, own_pattern=source, training=training))
        self._workspace.show_view("train")
