"""Running steps as one Beam pipeline: locally, on Dask or on Dataflow."""
