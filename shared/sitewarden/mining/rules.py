"""Which records are extracted from a website's pages?"""

StoredExtraction = dict[str, str]
Extraction = StoredExtraction
"""As a user gives it."""
