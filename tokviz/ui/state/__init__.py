"""What all views share: the workspace, the open tokenizers, the live results and the theme."""
