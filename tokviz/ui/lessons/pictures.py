"""Takes pictures of a lesson's pages, for those that a browser cannot run."""

from collections.abc import Mapping
from functools import cache

from PySide6.QtCore import QBuffer, QEventLoop, QSize, Qt, QTimer
from PySide6.QtWidgets import QStackedWidget

from tokviz.lessons.lesson import Page, Source
from tokviz.lessons.sources import BUILT_IN, Made
from tokviz.lessons.web_page import Picture
from tokviz.report.pages.rendering import chip_html
from tokviz.ui.lessons.stage import Stage
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.registry import build_view
from tokviz.ui.views.shared.view import View

_SIZE = QSize(1100, 640)


def picture_of(page: Page, made: Mapping[Source, Made]) -> Picture:
    """Sets the page up in views of their own, which hold nothing of the user's and never show."""
    stack = QStackedWidget()
    stack.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    workspace = Workspace(stack, [BUILT_IN["bytes"]()], "")

    workspace.theme.present_on(_SIZE)  # which leaves the forms out

    @cache
    def view_named(name: str) -> View:
        view = build_view(name, workspace)
        stack.addWidget(view)
        return view

    stack.setPalette(workspace.theme.look.qt_palette())
    stack.setStyleSheet(workspace.theme.look.style_sheet(_SIZE))
    stack.setCurrentWidget(view_named(page.view))
    stack.setFixedSize(_SIZE)
    stack.show()
    # A picture goes to other people, so it must show no path of this computer.
    given = {s: made[s].tokenizer.with_metadata(path=None, source="") for s in page.sources}
    stage = Stage(stack, workspace, view_named, given)
    try:
        stage.show(page, at_end=False)
        loop, timer = QEventLoop(), QTimer(interval=50)
        timer.timeout.connect(lambda: None if workspace.jobs.busy else loop.quit())
        timer.start()
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        timer.stop()
        output = QBuffer()
        stack.grab().save(output, "PNG")
        caption = page.caption.html(stage.scene().value, chip_html)
        return Picture(bytes(output.data().data()), caption)
    finally:
        workspace.jobs.shut_down()
        stack.deleteLater()
