"""On the host: from what was solved to tables."""
