"""From files and Python objects to validated host arrays."""
