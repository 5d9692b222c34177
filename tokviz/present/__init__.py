"""Results as colours, HTML, tables and charts. Nothing here imports Qt."""
