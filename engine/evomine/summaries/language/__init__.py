"""The labels, the sentences that they can make, and their wording. None of it depends on the data."""
