"""One package for each tab, with its class in `view.py`."""
