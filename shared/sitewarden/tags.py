"""What may a website be tagged with?"""

Tags = tuple[str, ...]
