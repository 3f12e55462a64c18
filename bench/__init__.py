"""How fast and how small is Sitewarden, beside its peers? docs/performance.md has the method."""
