"""A long text and its tokens, under edits."""
