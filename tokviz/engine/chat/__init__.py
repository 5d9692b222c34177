"""Renders a chat with its template in a sandbox, and finds where each character came from."""
