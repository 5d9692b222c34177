"""A matplotlib figure in the window."""

from PySide6.QtWidgets import QSizePolicy  # isort: skip - so that matplotlib chooses PySide6

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure


class Chart(FigureCanvasQTAgg):
    def __init__(self, name: str) -> None:
        super().__init__(Figure())  # type: ignore[no-untyped-call]
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(260, 180)
