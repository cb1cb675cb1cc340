"""The `evomine` command: one thin module for each of its commands. None loads JAX until it runs."""
