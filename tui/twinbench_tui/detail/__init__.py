"""One comparison, down to its trials."""
