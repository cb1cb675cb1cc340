"""One reader for each file format that is not plain delimited text."""
