"""Makes the content of each format's files, and checks it by reading it back."""
