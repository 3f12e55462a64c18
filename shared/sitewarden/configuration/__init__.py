"""Files that describe websites: lists, tables, other monitors' exports, and our own YAML. Nothing here stores."""
