"""The first screen: this host, its plans and its runs."""
