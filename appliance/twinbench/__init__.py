"""What a kernel setting or a virtualization type costs, measured on paired guests.

The public interface is the command line, the plan format and the result JSON.
Of the Python package only `__version__` is public; every module is internal.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
