"""DTW as users meet it: ragged input, any magnitude, and work cut into tiles."""
