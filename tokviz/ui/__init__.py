"""The window. It holds no tokenizing logic."""
