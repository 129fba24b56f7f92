"""One module or folder for each search."""
