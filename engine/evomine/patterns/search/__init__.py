"""The default profile's search: cycles, then families of like stretches that beat chance."""
