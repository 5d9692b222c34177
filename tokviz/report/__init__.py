"""Results as sentences and tables, for the window, the terminal and files. It imports no Qt."""
