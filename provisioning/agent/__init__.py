"""The one service in a measurement guest. Standard library only, Python 3.8 and later."""
