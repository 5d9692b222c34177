"""What a server makes of a request, what its response holds, and where two inputs part."""
