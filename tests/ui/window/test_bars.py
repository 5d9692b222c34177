"""What the top bar and the status bar say."""

from tokviz.ui.views.registry import VIEWS


def test_the_bars_speak_of_what_is_on_screen(app):
    app.settle()
    tabs, place = app.window.top_bar.tabs, VIEWS.index("specials")
    assert tabs.tabText(place) == "Specials"
    app.type("<|endoftext|>")
    app.settle()
    assert tabs.tabText(place) == "Specials (1 warning)"
    assert "Warning: the text holds a control token" in tabs.tabToolTip(place)

    view = app.tab("specials")
    assert app.window.status.count.isVisible()
    app.click(view.input.kinds.buttons["chat"])
    app.settle()
    assert not app.window.status.count.isVisible()
    canvas = view.output.strips[0].canvas
    trained = [cell.start for cell in canvas.cells.onwards(0) if cell.underlined]
    assert canvas.area_of(trained[0])
    assert canvas.area_of(trained[-1]).bottom() <= canvas.viewport().height()
