"""From cells or records to columns of numbers, dates and text."""
