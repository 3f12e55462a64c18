"""From a person's word on a change to a rule: finding it, trying it on stored pages, and saying what it would do."""
