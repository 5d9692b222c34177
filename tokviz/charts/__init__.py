"""Charts of the engine's plots. Only `drawing` imports matplotlib, which takes a second."""
