"""Arrays in, arrays out: the pure JAX scorers under evomine. Users reach them as `evomine.kernels`."""
