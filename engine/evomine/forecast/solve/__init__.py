"""On the device: retrieval, reuse and calibration, for NumPy or JAX."""
