"""A small file system that can really be filled."""
import errno
import subprocess


class CannotMount(Exception):
    pass


class SmallDisk:
    """A tmpfs on a new folder."""

    def __init__(self, folder, megabytes):
        self.folder = folder
        self.ballast = folder / "ballast"
        folder.mkdir(exist_ok=True)
        mount = subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs",
                                folder], capture_output=True, text=True)
        if mount.returncode:
            raise CannotMount("cannot mount a tmpfs: " + mount.stderr.strip())

    def fill(self):
        """Takes what is free. The last page of each file may still have room."""
        with open(self.ballast, "ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self):
        self.ballast.unlink()

    def close(self):
        subprocess.run(["umount", "--lazy", self.folder], check=True)
