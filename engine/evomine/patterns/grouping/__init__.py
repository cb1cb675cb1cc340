"""From episodes to patterns: their mismatches, their trees, and the representative of each group."""
