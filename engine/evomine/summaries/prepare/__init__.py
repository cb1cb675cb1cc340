"""On the host: from series to the arrays of a block."""
