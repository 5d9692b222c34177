"""Places where a text can be cut safely, and the fast paths that rest on them."""
