"""Characteristic patterns under time warping (T. Kocyan's thesis)."""
