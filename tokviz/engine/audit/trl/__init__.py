"""What the SFT and DPO trainers of trl make of a data set: their settings, rows and packing."""
