"""The steps of `build` and `teach`: plain functions over files, tested without Beam."""
