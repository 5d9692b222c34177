"""One reader for each format, the detection that picks it, and the configs of a model's folder."""
