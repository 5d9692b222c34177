"""How results look wherever they are shown: token colours, short names and split characters."""
