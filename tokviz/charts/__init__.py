"""matplotlib figures made from the engine's results. Importing a module here takes a second."""
