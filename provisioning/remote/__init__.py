"""What twinbench does as root on a machine that it reaches by SSH.

It arrives with each connection and stays in memory. It needs Python 3.8's standard library alone.
"""
