"""Text tables, JSON, escaping and plot style that results share."""
