"""The paper profile's episodes: symbols, Voting Experts and the DTW expert, on blocks of series."""
