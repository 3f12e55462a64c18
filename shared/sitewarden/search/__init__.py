"""What is asked of the index, and what does it answer?"""

from sitewarden.search.index import Index

__all__ = ["Index"]
