"""Reads, migrates and writes `.tokviz` files. docs/workspaces.md gives the format."""
