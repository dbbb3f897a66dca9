"""A training run: its plan, its batches and its loop."""
