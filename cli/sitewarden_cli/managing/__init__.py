"""The work of `websites`, `runs` and `changes`. It goes through the API, wherever that runs."""
