"""What a model receives for a prompt or a chat: ids and labels, truncation, and padded batches."""
