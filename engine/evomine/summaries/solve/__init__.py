"""From the arrays of a block to its sentences, as pure functions with a row for each series."""
