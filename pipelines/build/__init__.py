"""The build job: mine a corpus once, and label it into shards."""
