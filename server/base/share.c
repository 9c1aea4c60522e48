#include "base/share.h"

bool share_allows(struct room room, int64_t backlog_bytes, int64_t held_bytes, int64_t bytes)
{
    if (room.free_bytes - bytes >= share_reserve(room.limit_bytes))
        return true;
    /* Ids and history are what a healthy endpoint holds, so they count for much less. */
    if (held_bytes / 4 > room.free_bytes)
        return false;
    /* A few dead events must not keep a large one out, with all later ones waiting behind it. */
    if (backlog_bytes <= room.free_bytes / 64)
        return bytes <= room.free_bytes - room.free_bytes / 8;
    return backlog_bytes + bytes <= room.free_bytes / 4;
}

bool share_allows_for_a_while(struct room room, int64_t backlog_bytes, int64_t bytes)
{
    return share_allows(room, backlog_bytes, 0, bytes) ||
           backlog_bytes + bytes <= (room.free_bytes - bytes) * 3;
}
