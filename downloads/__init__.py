"""Files that are fetched once and kept: the cache, spaCy's pipelines and HTTP downloads."""
