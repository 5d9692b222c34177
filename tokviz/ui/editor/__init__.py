"""Editors that keep their text exact."""
