"""From a typed table to its time axis, its ids and the direction in which its series run."""
