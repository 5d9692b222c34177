"""Self-contained HTML: pages to step through or type into, the audit's report, and tokens."""
