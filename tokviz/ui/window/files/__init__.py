"""Opening and saving from the window, and keeping its session."""
