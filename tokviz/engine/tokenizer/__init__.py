"""The `Tokenizer` that joins the stages, what else is known about it, and its tokens' labels."""
