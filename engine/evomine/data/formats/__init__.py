"""From bytes to what a file holds: text, a sheet, typed records or a set of series."""
