"""Data goes one way, and each stage decides once: formats → cells → typed → layout → blocks."""
