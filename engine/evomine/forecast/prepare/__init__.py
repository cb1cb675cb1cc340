"""On the host: from series to padded blocks, with the season, episode and scale of each."""
