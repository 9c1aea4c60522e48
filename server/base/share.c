#include "base/share.h"

bool share_allows(struct room room, int64_t backlog_bytes, int64_t held_bytes, int64_t bytes)
{
    if (room.free_bytes - bytes >= share_reserve(room.limit_bytes))
        return true;
    /* Ids and history are what a healthy endpoint holds, so they count for much less. */
    if (held_bytes / 4 > room.free_bytes)
        return false;
    return backlog_bytes ? backlog_bytes + bytes <= room.free_bytes / 4
                         : bytes <= room.free_bytes - room.free_bytes / 8;
}
