"""The models, which turn one piece of text into tokens and can record how."""
