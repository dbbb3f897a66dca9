"""What several models are made of: backbones, tokenising, word vectors and losses."""
