"""Batch jobs over all that was crawled. Each is cut into the same tasks wherever they run, so the results agree."""
