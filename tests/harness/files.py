"""Reading a folder in which a receiver and its Redis are at work."""


def files_in(folder):
    """The content of each file below it, by path. If one goes meanwhile, all are read again."""
    while True:
        try:
            return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        except FileNotFoundError:
            pass
