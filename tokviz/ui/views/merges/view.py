"""Merges: a piece, or the whole text, one step at a time."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.explain.boundaries import piece_near
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.base import Frame
from tokviz.engine.explain.walkthrough.bpe import judge_guess
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.tokenizer.labels import Phrase
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import PieceCells
from tokviz.ui.tokens.phrase import PhraseView
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.views.merges.picture_card import PictureCard, Walk
from tokviz.ui.views.merges.symbols import SymbolsView
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.text_box import TextBox
from tokviz.ui.views.shared.view import View, WhenVisible, hide_while_presenting, link
from tokviz.ui.views.shared.web_page import save_page
from tokviz.ui.widgets.controls import Segment, Segments, button, check_box
from tokviz.ui.widgets.layout import Card, row, splitter
from tokviz.ui.widgets.transport import Transport
from tokviz.workspace.options import Scope

_LONGEST_TEXT = 400  # characters; more symbols than that cannot be followed
_LONGEST_PIECE = 600
_PRESENTED_SIZES = (1200, 4400, 4400)  # in proportion: the pieces, the step, the picture
_NOT_FROM_MODEL = "This token is not made by the model. Pick another piece."
_PAGE_HINT = "One HTML file with this tokenizer, which steps through any text in any browser."
_ANYWAY_HINT = "This tokenizer finds some pieces whole, and skips their merges. The ids stay."
_SCOPES: dict[Scope, Segment] = {
    "piece": Segment(
        "One piece",
        "Follow the piece that you click. Merges never cross from one piece to the next.",
    ),
    "text": Segment("Whole text", "Follow all pieces together, in the order of the merges' ranks."),
}


class MergesView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.walk: Walk | None = None
        self._subject: object = None
        self._index = 0
        self._options = workspace.options.merges
        self.text, self.pieces = TextBox(workspace), Canvas(self.theme, "Pieces")
        self.scope = Segments(_SCOPES)
        self.save_page = button("Save page…", self._save_page, hint=_PAGE_HINT)
        self.pieces.hint = "The text's pieces appear here."
        self.symbols, self.transport = SymbolsView(self.theme), Transport()
        self.sentence = PhraseView(self.theme, 14, centred=True)
        self.remark = PhraseView(self.theme, 12, centred=True)
        self.guess = check_box("Let me guess", "Click the pair that joins next.")
        self.anyway = check_box("Show the merges anyway", _ANYWAY_HINT)
        self.picture = PictureCard(workspace)
        columns = [
            Column("#", lambda at: str(at + 1), 30, numeric=True),
            Column("Step", lambda at: self._summary(at)[0], 0),
            Column("Outcome", lambda at: self._summary(at)[1], 72, numeric=True),
        ]
        self.steps = Table(self.theme, "Steps", columns, "Each step is listed here.")
        self.steps.horizontalHeader().hide()
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        controls = (self.scope, self.save_page)
        sides = row(spacing=10)
        sides.addWidget(self.text, 2, Qt.AlignmentFlag.AlignTop)
        sides.addWidget(self.pieces, 3)
        self.picker = Card("Pick a piece", sides, controls=controls)
        body = (self.symbols, self.sentence, self.remark, self.transport)
        self.step_card = Card("", *body, controls=[self.anyway, self.guess])
        self.step_card.body.setStretchFactor(self.symbols, 1)
        steps_card = Card("Steps", self.steps)
        steps_card.setMinimumWidth(240)
        shares: dict[QWidget, int] = {self.picker: 25, self.step_card: 37, self.picture: 38}
        self._cards = splitter(shares)
        self._sizes_before_presenting: list[int] = []
        self.fill_with(splitter({self._cards: 78, steps_card: 22}, across=True))
        self.setFocusProxy(self.transport)
        hide_while_presenting(self.theme, self.save_page, self.transport, steps_card)

    def _connect(self) -> None:
        workspace, options = self.workspace, self._options
        bind(options, "scope", self.scope)
        bind(options, "guessing", self.guess)
        bind(options, "merges_anyway", self.anyway)
        bind(options, "step_milliseconds", self.transport.speed)
        link(self.pieces, workspace)
        self.pieces.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, the keys still step
        self.pieces.selected.connect(self._stop_typing)
        self.pieces.activated.connect(self.transport.setFocus)
        self.text.left.connect(self.transport.setFocus)
        self.transport.moved.connect(self._show_step)
        self.steps.rows_selected.connect(lambda rows: self.transport.go(rows[0]))
        self.symbols.pair_chosen.connect(self._judge)
        WhenVisible(self, self._refresh, workspace.document_changed, options.changed)
        WhenVisible(self, self._choose_subject, workspace.selection_changed)
        WhenVisible(self, self._follow_theme, self.theme.changed)

    def typing_field(self) -> QWidget:
        self.picker.show()
        return self.text

    def step(self, by: int) -> bool:
        """Takes a step within the piece, and after its result goes on to the next piece."""
        if self.transport.step(by):
            return True
        if self._whole_text or (token := self._token_beside(by)) is None:
            return False
        self.workspace.select(self.workspace.document.piece_around(token))
        self.transport.go(0 if by > 0 else self.transport.slider.maximum())
        return True

    def _token_beside(self, by: int) -> int | None:
        """Finds the nearest token that the model made, after the chosen piece or before it."""
        document, here = self.workspace.document, self.pieces.selection
        onwards = range(here.stop, len(document)) if by > 0 else range(here.start - 1, -1, -1)
        return next((at for at in onwards if document.piece_text(at) is not None), None)

    def _stop_typing(self) -> None:
        if self.text.hasFocus():
            self.transport.setFocus()

    def _save_page(self) -> None:
        save_page(self, self.workspace, [self.workspace.tokenizer])

    @property
    def _whole_text(self) -> bool:
        return self._options.value.scope == "text" and bool(self.workspace.tokenizer.bpe)

    @property
    def _guessing(self) -> bool:
        return self._options.value.guessing and bool(self.workspace.tokenizer.bpe)

    def _refresh(self) -> None:
        self.pieces.show_cells(PieceCells(self.workspace.document))
        self._choose_subject()
        if self._guessing != self.symbols.guessing:
            self._set_guessing(self._guessing)

    def _follow_theme(self) -> None:
        self.pieces.setMinimumHeight(self.pieces.rows.height + 4)
        self._show_choices()
        if self.theme.presenting and not self._sizes_before_presenting:
            self._sizes_before_presenting = self._cards.sizes()
            self._cards.setSizes(_PRESENTED_SIZES)
        elif self._sizes_before_presenting and not self.theme.presenting:
            self._cards.setSizes(self._sizes_before_presenting)
            self._sizes_before_presenting = []
            self.setFocus()

    def _show_choices(self) -> None:
        offered = bool(self.workspace.tokenizer.bpe) and not self.theme.presenting
        for control in (self.scope, self.guess):
            control.setVisible(offered)
        self.anyway.setVisible(offered and self.walk is not None and self.walk.skips_merges)

    def _chosen_token(self) -> int | None:
        """Returns the selected token, or failing that the first that the model made."""
        document, selection = self.workspace.document, self.workspace.selection
        candidates = selection or range(len(document))
        return next((at for at in candidates[:50] if document.piece_text(at) is not None), None)

    def _choose_subject(self) -> None:
        document, token, note = self.workspace.document, self._chosen_token(), ""
        subject = ""
        if self._whole_text:
            long = len(document.text) > _LONGEST_TEXT
            start = document[document.piece_around(token).start].start if long and token else 0
            subject = document.text[start : start + _LONGEST_TEXT]
            note = f"{_LONGEST_TEXT} characters, from the chosen piece on" if long else ""
        elif token is not None:
            subject = piece_near(document, token)[0][:_LONGEST_PIECE]
            if subject != document.piece_text(token):
                note = "The piece is long: this is a part of it."
            self.pieces.set_selection(document.piece_around(token), reveal=False)
        self.picker.note.setText(note)
        anyway = self._options.value.merges_anyway
        if self._subject != (wanted := (document.encoder, self._whole_text, anyway, subject)):
            self._subject, self.walk = wanted, None
            try:
                if subject and self._whole_text and document.tokenizer.bpe:
                    self.walk = TextWalkthrough(document.encoder, subject, merges_anyway=anyway)
                elif subject:
                    self.walk = walk_through(document.tokenizer, subject, merges_anyway=anyway)
            except TokvizError as error:
                self.picker.note.setText(str(error))
            self.steps.set_count(0)
            self.transport.reset(0 if self.walk is None else len(self.walk))
        self._show_choices()

    def _summary(self, step: int) -> tuple[Phrase, str]:
        assert self.walk is not None
        return self.walk.summary(step)

    def _show_step(self, index: int) -> None:
        walk, guessing = self.walk, self._guessing
        if walk is None:
            idle = "Pick a piece to see how it becomes tokens."
            frame = Frame([], [_NOT_FROM_MODEL if self.workspace.selection else idle])
        else:
            frame = walk.frame(index)
        total, forward = 0 if walk is None else len(walk), index == self._index + 1
        self._index = index
        self.symbols.show_frame(frame, self.transport.step_milliseconds // 2 if forward else 0)
        asks = guessing and bool(frame.joins)
        self.step_card.title.setText(
            f"Step {index + 1:,} of {total:,}" if index < total else "Result"
        )
        self.sentence.show_phrase(["Which pair joins next? Click it."] if asks else frame.sentence)
        remark = [] if asks else frame.rivals
        if guessing and forward and walk is not None:  # the answer to the last question
            remark = ["The last step: ", *walk.frame(index - 1).sentence]
        self.remark.show_phrase(remark or [" "])
        self.picture.show_step(walk, index)
        if self.steps.count != (listed := index if guessing else total):
            self.steps.set_count(listed)
        self.steps.faded_from = index + 1
        self.steps.select_rows(range(index, min(index + 1, listed)))
        self.steps.viewport().update()

    def _set_guessing(self, guessing: bool) -> None:
        self.symbols.set_guessing(guessing)
        self.transport.pause()
        self._show_step(self.transport.position)
        if guessing:
            self.symbols.setFocus()

    def _judge(self, gap: int) -> None:
        assert self.walk is not None
        assert self.walk.tokenizer.bpe
        right, verdict = judge_guess(self.walk.tokenizer.bpe, self.symbols.frame, gap)
        if right:
            self.transport.go(self._index + 1)
        self.remark.show_phrase(verdict)
