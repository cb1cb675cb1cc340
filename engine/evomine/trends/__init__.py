"""Cutting a series into straight trends, and describing each."""
