"""One module or package for each tab."""
