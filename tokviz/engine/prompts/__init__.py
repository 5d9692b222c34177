"""What a model is really given: rendered chats, prompts with completions, and batches."""
