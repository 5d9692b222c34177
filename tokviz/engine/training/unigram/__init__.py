"""The Unigram trainers, which start with too many tokens and drop them in rounds."""
