"""The main window, with its bars and menus."""
