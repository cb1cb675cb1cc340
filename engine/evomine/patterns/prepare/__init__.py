"""From series to blocks of arrays: channels on shared times, even cells, and what is measured of them."""
