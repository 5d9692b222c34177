"""The stages around the model, written plainly: added tokens, normalizers, splits and decoders."""
