"""The public interface: a small, stable face on the engine. `tokviz` itself has the names."""
