/* segment_format.h: the bytes of a segment, for its writer and its reader. All little-endian. */
#ifndef SEGMENT_SEGMENT_FORMAT_H
#define SEGMENT_SEGMENT_FORMAT_H
#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

#define SEGMENT_MAGIC "WHRSEGMT"

enum {
    SEGMENT_VERSION = 1
};

struct bookmark {
    uint64_t offset, sum;
};

struct segment_header {
    char magic[8];
    uint32_t version, sum;
    struct bookmark bookmark;
};

struct frame_head {
    uint64_t mark;   /* the salt, by which a reader finds the next frame after damage */
    uint64_t erased; /* 0, until erasure writes the salt's complement; no sum covers it */
    uint32_t stub_bytes, content_bytes;
    uint64_t content_sum;
    uint32_t stub_sum, head_sum;
};

static inline uint32_t short_sum(const void *data, size_t bytes, uint64_t seed)
{
    return htole32((uint32_t)XXH3_64bits_withSeed(data, bytes, seed));
}

static inline uint32_t header_sum(const struct segment_header *header, uint64_t salt)
{
    return short_sum(header, offsetof(struct segment_header, sum), salt);
}

static inline struct bookmark bookmark_at(int64_t offset, uint64_t salt)
{
    uint64_t stored = htole64((uint64_t)offset);
    return (struct bookmark){stored, htole64(XXH3_64bits_withSeed(&stored, sizeof stored, salt))};
}

/* The sum covers the offset, so that a frame counts only where it was written. */
static inline uint32_t head_sum(const struct frame_head *head, uint64_t salt, int64_t offset)
{
    size_t start = offsetof(struct frame_head, stub_bytes);
    return short_sum((const char *)head + start, offsetof(struct frame_head, head_sum) - start,
                     salt + (uint64_t)offset);
}
#endif
