"""Fuzzy summaries of time series, a block of series at a time.

`language` says which sentences there are and how they read. `prepare` lays series out as blocks, `solve` finds each
one's sentences with arrays alone, and `tabulate` turns those into tables. `describe` runs the three in turn.
"""
