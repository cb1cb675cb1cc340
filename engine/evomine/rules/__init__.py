"""Numeric association rules by REM_MOCGA (Zhang, Mei, Zhou and Jia, 2019)."""
