"""The manual, the legend and About."""
