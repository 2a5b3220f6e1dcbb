"""`liftline choose-js`."""

from importlib.resources import files


def choose_js() -> None:
    """Print choose.js, which serves variants from an allocation file in a browser or Node."""
    print((files("liftline") / "choose.js").read_text("utf-8"), end="")
