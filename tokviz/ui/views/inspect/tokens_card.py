"""The tokens, in four ways, with the switches that bear on them."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from tokviz.engine.common.wording import counted
from tokviz.report.pages.token_html import html_page
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import TokenCells
from tokviz.ui.tokens.flowing import FlowingRows
from tokviz.ui.tokens.rows import ChipRows
from tokviz.ui.tokens.surface import Arrangement
from tokviz.ui.views.inspect.find_bar import FindBar
from tokviz.ui.views.inspect.stages import Stages
from tokviz.ui.views.inspect.token_table import TokenTable
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.forms import form
from tokviz.ui.views.shared.switches import EncodingSwitches
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting, link
from tokviz.ui.widgets.controls import Segment, Segments, button, check_box
from tokviz.ui.widgets.export_actions import offer_files, offer_of
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import label
from tokviz.workspace.options import InspectMode

MODES: dict[InspectMode, Segment] = {
    "chips": Segment("Chips", "Each token in a box of its own (F5)"),
    "flowing": Segment(
        "Flowing", "The text as it is normally set, with the colours behind it (F6)"
    ),
    "table": Segment("Table", "One row for each token (F7)"),
    "stages": Segment("Stages", "What each stage of the tokenizer does to the text (F8)"),
}


class TokensCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        self.canvas, self.pages = Canvas(workspace.theme, "Tokens"), QStackedWidget()
        self.stages = Stages(workspace)
        for page in (self.canvas, self.stages):
            self.pages.addWidget(page)
        self.find_bar = FindBar(workspace)
        self.modes = Segments(MODES)
        self.show_ids = check_box("Show ids", "Write each id under its token.")
        self.switches = EncodingSwitches(workspace)
        self.problem = label(wraps=True)
        self.problem.setProperty("tone", "error")
        tools = (
            button("Find", self.find_bar.begin, hint="By text or by id (Ctrl+F)"),
            button("Save view…", self.save_view, hint="To a file. Right-click to copy it."),
        )
        self._footer = QWidget()  # the stages need its room
        self._footer.setLayout(row(self.switches, None, self.show_ids, *tools))
        footer = form(workspace.theme, row(self._footer))
        body = (self.find_bar, self.problem, self.pages, footer)
        super().__init__("", *body, controls=[self.modes])
        self.title.setProperty("role", "count")
        self.body.setStretchFactor(self.pages, 1)
        self._workspace = workspace
        hide_while_presenting(workspace.theme, self.modes)
        self.canvas.fills_slide = True
        link(self.canvas, workspace)
        offer_files(self.canvas, "html", self._render_html)
        self.canvas.activated.connect(lambda: workspace.show_view("merges"))
        bind(workspace.options.inspect, "mode", self.modes)
        bind(workspace.options.inspect, "show_ids", self.show_ids)
        workspace.selection_changed.connect(self._show_selected_count)
        WhenVisible(
            self, self._refresh, workspace.document_changed, workspace.options.inspect.changed
        )

    @cached_property
    def table(self) -> TokenTable:
        """Built when it is first wanted, so that the window opens sooner."""
        table = TokenTable(self._workspace)
        self.pages.addWidget(table)
        return table

    def _refresh(self) -> None:
        workspace, options = self._workspace, self._workspace.options.inspect.value
        if options.mode == "table":
            self.pages.setCurrentWidget(self.table)
        else:
            self.pages.setCurrentWidget(self.stages if options.mode == "stages" else self.canvas)
        self.title.setText(workspace.live.count_text)
        # The stages ask for their room only while they show.
        policy = (
            QSizePolicy.Policy.Preferred if options.mode == "stages" else QSizePolicy.Policy.Ignored
        )
        self.stages.setSizePolicy(policy, policy)
        self._footer.setHidden(options.mode == "stages")
        self.show_ids.setVisible(options.mode == "chips")
        self.problem.setText(workspace.live.problem or "")
        self.problem.setVisible(bool(workspace.live.problem))
        waiting = not workspace.live.settled and not workspace.live.problem
        self.canvas.hint = "Encoding…" if waiting else "Tokens appear here as you type."
        chip_rows: Arrangement = partial(ChipRows, with_ids=options.show_ids)
        arrangement = FlowingRows if options.mode == "flowing" else chip_rows
        self.canvas.show_cells(TokenCells(workspace.document), arrangement)
        self._show_selected_count()

    def _show_selected_count(self) -> None:
        selection, text = self._workspace.selection, ""
        if len(selection) > 1:
            start, end = self._workspace.document.span(selection)
            text = (
                f"selected: {counted(len(selection), 'token')}, {counted(end - start, 'character')}"
            )
        if self.stages.isVisible():
            text = self.stages.edit_note() or text
        self.note.setText(text)

    def save_view(self) -> None:
        offer_of(self.pages.currentWidget() or self.canvas).save()

    def _render_html(self, kind: str, take: Callable[[bytes], None]) -> None:
        """Makes a page of the selection if it is several tokens, and otherwise of all."""
        document, selection = self._workspace.document, self._workspace.selection
        ids = document.ids[selection.start : selection.stop] if len(selection) > 1 else document.ids
        palette = self._workspace.theme.look.palette
        take(html_page(document.tokenizer, ids.tolist(), palette).encode())
