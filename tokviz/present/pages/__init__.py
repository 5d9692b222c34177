"""Self-contained HTML pages that step through an encoding or a training run."""
