"""The tabs. Each is imported and built when it is first shown."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokviz.ui.state.workspace import Workspace
    from tokviz.ui.views.shared.view import View

# A view's place gives it its shortcut, so a new one goes last.
VIEWS = ("inspect", "merges", "train", "compression", "compare", "specials", "vocabulary", "data")


def build_view(name: str, workspace: "Workspace") -> "View":
    module = import_module(f"tokviz.ui.views.{name}.view")
    view: View = getattr(module, f"{name.capitalize()}View")(workspace)
    return view
