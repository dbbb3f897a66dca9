"""The steps of `build`: plain functions over files, tested without Beam."""
