"""What the tests share: the built program, a real Redis, a signer and a recording hook.

Every pytest suite under tests/ finds this package through pytest.ini. A plain script
adds tests to sys.path, and uses Receiver and RedisServer in a `with` block.
"""
from .hooks import Recorder, write_script
from .processes import free_port, is_alive, short_folder, wait_until
from .receiver import PROGRAM, ROOT, SHARED, Receiver, Reply
from .redis import RedisClient, RedisError, RedisServer
from .signing import SECRET, SENDERS, event_body, sign

__all__ = [
    "PROGRAM", "ROOT", "SECRET", "SENDERS", "SHARED", "Receiver", "Recorder", "RedisClient",
    "RedisError", "RedisServer", "Reply", "event_body", "free_port", "is_alive", "short_folder",
    "sign", "wait_until", "write_script",
]
