"""Which mentions the teacher is asked about."""
