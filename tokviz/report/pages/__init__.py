"""Self-contained HTML: pages that step through a run, the audit's report, and coloured tokens."""
