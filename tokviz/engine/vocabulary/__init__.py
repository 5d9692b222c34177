"""Questions about a vocabulary as a whole: search, lineage, and which tokens are under-trained."""
