"""The views' way to `ui/widgets/saving.py`."""

from tokviz.ui.widgets.pictures import picture
from tokviz.ui.widgets.saving import choose_target, save_as, with_suffix, write

__all__ = ["choose_target", "picture", "save_as", "with_suffix", "write"]
