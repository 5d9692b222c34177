"""What all trainers share: the options, the counted words, the starting point and the log."""
