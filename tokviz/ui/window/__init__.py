"""The main window: its bars and menus, opening, saving and autosave."""
