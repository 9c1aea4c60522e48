#include "redis/aof/aof_index.h"
#include "base/clock.h"
#include "base/memory.h"
#include <stddef.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    ENTRIES_A_WRITE = 512
};

#define ENTRY_BYTES ((off_t)sizeof(struct aof_entry))

static uint64_t seal_of(const struct aof_entry *entry, off_t number)
{
    return XXH3_64bits_withSeed(entry, offsetof(struct aof_entry, seal), (uint64_t)number);
}

static off_t count_entries(int index_fd)
{
    return lseek(index_fd, 0, SEEK_END) / ENTRY_BYTES;
}

struct aof_index aof_index_load(int index_fd)
{
    size_t stored = (size_t)count_entries(index_fd);
    struct aof_index index = {memory_resize(NULL, stored + 1, ENTRY_BYTES), 0};
    ssize_t bytes = pread(index_fd, index.entries, stored * ENTRY_BYTES, 0);
    for (int64_t end = 0; (off_t)index.count < bytes / ENTRY_BYTES; index.count++) {
        const struct aof_entry *entry = &index.entries[index.count];
        if (entry->seal != seal_of(entry, (off_t)index.count) || entry->end <= end)
            break;
        end = entry->end;
    }
    if (index.count < stored && ftruncate(index_fd, (off_t)index.count * ENTRY_BYTES) < 0)
        return index; /* the next load stops at the same entry */
    return index;
}

bool aof_entry_matches(const struct aof_entry *entry, off_t bytes, struct aof_reader *reader,
                       off_t start)
{
    struct aof_transaction found = aof_read(reader, start, start + bytes);
    return found.shape == AOF_WHOLE && found.end == start + bytes &&
           found.checksum == entry->checksum;
}

/* One that is absent or damaged reads as zeros. */
static struct aof_entry entry_at(int index_fd, off_t number)
{
    struct aof_entry entry;
    bool is_sound = number >= 0 &&
                    pread(index_fd, &entry, sizeof entry, number * ENTRY_BYTES) == ENTRY_BYTES &&
                    entry.seal == seal_of(&entry, number);
    return is_sound ? entry : (struct aof_entry){0};
}

bool aof_index_fits(int index_fd, struct aof_reader *reader)
{
    off_t count = count_entries(index_fd), start = entry_at(index_fd, count - 2).end;
    struct aof_entry last = entry_at(index_fd, count - 1);
    return !count || aof_entry_matches(&last, last.end - start, reader, start);
}

off_t aof_index_extend(int index_fd, struct aof_reader *reader)
{
    off_t count = count_entries(index_fd), end = 0, file_bytes = lseek(reader->fd, 0, SEEK_END);
    while (count > 0 && !(end = entry_at(index_fd, count - 1).end))
        count--;

    struct aof_entry entries[ENTRIES_A_WRITE];
    uint32_t now_s = (uint32_t)(clock_wall_ms() / 1000 + 1);
    for (off_t added = ENTRIES_A_WRITE; added == ENTRIES_A_WRITE; count += added) {
        struct aof_transaction next;
        for (added = 0; added < ENTRIES_A_WRITE &&
                        (next = aof_read(reader, end, file_bytes)).shape == AOF_WHOLE;
             added++) {
            entries[added] = (struct aof_entry){end = next.end, next.checksum, now_s, 0};
            entries[added].seal = seal_of(&entries[added], count + added);
        }
        ssize_t bytes = added * ENTRY_BYTES;
        if (bytes && pwrite(index_fd, entries, (size_t)bytes, count * ENTRY_BYTES) != bytes)
            break;
    }
    return end;
}
