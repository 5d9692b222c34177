"""The bundled sample texts. They are model-written."""

from tokviz.engine.common.resources import resource


def examples() -> dict[str, str]:
    """Returns each text by its title, beginning with the one that a first launch shows."""
    paths = sorted(resource("examples").glob("*.txt"))
    return {
        path.stem.partition("-")[2].capitalize().replace("Json", "JSON"): path.read_bytes().decode()
        for path in paths
    }
