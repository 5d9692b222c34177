"""Compiled functions on arrays: splitting, finding distinct pieces, the models, and training.

Each is the twin of a plain loop elsewhere in the engine, and property tests hold the two equal.
The source is ordinary Python, which numba compiles when it is first called; see `compiling.py`.
Compiled code allocates nothing and checks no bounds, so its callers make every array large enough.
"""
