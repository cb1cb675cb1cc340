"""What every layer shares: errors, devices, shape buckets, progress and saving."""
