"""From a table that is laid out to series in time order, and padded blocks of them."""
