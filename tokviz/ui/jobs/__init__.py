"""Both ends of the worker processes. What runs in a worker imports no Qt."""
