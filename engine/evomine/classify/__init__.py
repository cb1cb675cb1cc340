"""Nearest-neighbour classification on weighted PAA (Muhammad Fuad, 2015)."""
