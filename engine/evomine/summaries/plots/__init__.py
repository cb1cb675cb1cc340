"""Pictures of series, trends, labels, fronts and evidence."""
