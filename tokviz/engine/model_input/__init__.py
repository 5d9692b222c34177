"""What a model receives for a prompt or a chat: ids with their labels, and padded batches."""
