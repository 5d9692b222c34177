"""Reads corpora and data sets: the files of a folder, their tables, and the text in each record."""
