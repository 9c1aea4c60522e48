#include "operations/backup/restored_ids.h"
#include "base/sort.h"
#include <stdlib.h>
#include <xxhash.h>

enum {
    SAME_EXPIRY_MS = 100 /* An id is stored a moment after its event has arrived. */
};

struct entry {
    int64_t fingerprint; /* first, for sort_by_number */
    int64_t expires_ms;
};

static struct entry entry_of(const struct remembered *id)
{
    uint64_t seed = XXH3_64bits_withSeed(id->endpoint.data, id->endpoint.bytes, id->is_guard);
    return (struct entry){(int64_t)XXH3_64bits_withSeed(&id->digest, sizeof id->digest, seed),
                          id->expires_ms};
}

void restored_ids_add(struct restored_ids *ids, const struct remembered *id)
{
    if (!id->expires_ms)
        return;
    struct entry entry = entry_of(id);
    buffer_add(&ids->entries, &entry, sizeof entry);
    ids->is_sorted = false;
}

bool restored_ids_cover(struct restored_ids *ids, const struct remembered *id)
{
    struct entry sought = entry_of(id);
    size_t count = ids->entries.bytes / sizeof sought;
    if (count == 0)
        return false;
    if (!ids->is_sorted)
        qsort(ids->entries.data, count, sizeof sought, sort_by_number);
    ids->is_sorted = true;
    const struct entry *found =
        bsearch(&sought, ids->entries.data, count, sizeof sought, sort_by_number);
    return found && found->expires_ms >= id->expires_ms - SAME_EXPIRY_MS;
}

void restored_ids_release(struct restored_ids *ids)
{
    buffer_release(&ids->entries);
}
