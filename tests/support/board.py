"""Clicks on the worked example of Train."""


def click_on_board(app, train, target):
    board = train.pages.board.board
    app.click(board, (target.area.center() * board.scale).toPoint())
