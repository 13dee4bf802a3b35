"""One reader for each tool whose results can be imported."""
