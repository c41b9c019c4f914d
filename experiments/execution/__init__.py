"""Where work is done: in this process, a pool or a Dask cluster. And the seeds that it gets."""
