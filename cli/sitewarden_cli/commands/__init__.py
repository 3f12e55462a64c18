"""Further commands, by subject. Each imports its work late, since start-up time counts."""
