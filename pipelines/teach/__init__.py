"""The teach job: a teacher gives mined mentions their full set of types."""
