"""The indexer: stored pages become searchable."""
