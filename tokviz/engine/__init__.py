"""All that tokviz computes. It imports no Qt and draws nothing."""
