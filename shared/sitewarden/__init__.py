"""The library that Sitewarden's services share. `docs/python.md` names the public part of it."""

__version__ = "0.1.0"
