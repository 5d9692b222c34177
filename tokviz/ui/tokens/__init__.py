"""The widgets and painters that show tokens: chips, canvases, tables, phrases and trees."""
