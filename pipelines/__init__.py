"""Beam jobs, the dataset folder that they write, and the tools that read it."""
