"""The public names, which check their arguments and call the engine, and their results."""
