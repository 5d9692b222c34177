"""The stages around the model, named as `tokenizer.json` names them."""
