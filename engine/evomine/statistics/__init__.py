"""Tests against chance, which the methods share."""
