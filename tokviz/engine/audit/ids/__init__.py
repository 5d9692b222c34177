"""Rows that are ids already, and the rules for ids: their labels, turns, packing and origin."""
