"""Fuzzy summaries of trends (Boulanouar, Hadjali and Lagha, 2022)."""
