"""The lessons, and what plays them."""
