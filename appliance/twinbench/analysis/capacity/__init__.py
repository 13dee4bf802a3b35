"""From a result to the capacity that it asks for."""
