"""Panes that have an id which another had before."""


def reuse_id(herdr, pane, folder):
    """Restart Herdr with nothing saved, and open a pane that gets this one's id."""
    herdr.kill()
    for saved in (herdr.home / ".config/herdr").glob("session*.json"):
        saved.unlink()
    herdr.start()
    successor = herdr.open(folder)
    assert successor.id == pane.id
    return successor
