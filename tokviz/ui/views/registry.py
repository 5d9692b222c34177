"""The tabs. Each is imported and built when it is first shown, which keeps the launch quick."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokviz.ui.views.base import View
    from tokviz.ui.workspace import Workspace

VIEWS = ("inspect", "merges", "train", "compression", "compare", "specials", "vocabulary")


def build_view(name: str, workspace: "Workspace") -> "View":
    module = import_module(f"tokviz.ui.views.{name}")
    view: View = getattr(module, f"{name.capitalize()}View")(workspace)
    return view
