#include "redis/aof/aof_reader.h"
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#define ODD_MULTIPLIER 0x9e3779b97f4a7c15 /* so that a changed number changes the checksum */

enum {
    NUMBER_MAX_DIGITS = 10,
    NAMED_WORDS = 3,
};

/* Once shape is not AOF_WHOLE, every further step does nothing. */
struct cursor {
    struct aof_reader *reader;
    off_t at, limit;
    enum aof_shape shape;
    uint64_t checksum;
};

/* Returns NULL if the file does not give that many bytes. */
static const char *bytes_at(struct aof_reader *reader, off_t offset, off_t bytes)
{
    if (offset < reader->window_start || offset + bytes > reader->window_end) {
        ssize_t got = pread(reader->fd, reader->window, sizeof reader->window, offset);
        reader->window_start = offset;
        reader->window_end = offset + MAX(got, 0);
    }
    return offset + bytes <= reader->window_end ? reader->window + (offset - reader->window_start)
                                                : NULL;
}

static bool advance(struct cursor *cursor, off_t bytes)
{
    if (cursor->shape == AOF_WHOLE && bytes > cursor->limit - cursor->at)
        cursor->shape = AOF_CUT_SHORT;
    if (cursor->shape == AOF_WHOLE)
        cursor->at += bytes;
    return cursor->shape == AOF_WHOLE;
}

static const char *take(struct cursor *cursor, off_t bytes)
{
    if (!advance(cursor, bytes))
        return NULL;
    const char *data = bytes_at(cursor->reader, cursor->at - bytes, bytes);
    if (!data)
        cursor->shape = AOF_MALFORMED;
    return data;
}

/* This reads most of what Redis writes but the records, so the usual case is kept short. */
static inline char take_byte(struct cursor *cursor)
{
    const struct aof_reader *reader = cursor->reader;
    if (cursor->shape == AOF_WHOLE && cursor->at >= reader->window_start &&
        cursor->at < MIN(reader->window_end, cursor->limit))
        return reader->window[cursor->at++ - reader->window_start];
    const char *byte = take(cursor, 1);
    return *(byte ? byte : "");
}

static void require(struct cursor *cursor, char byte, bool is_right)
{
    if (!is_right && cursor->shape == AOF_WHOLE)
        cursor->shape = byte ? AOF_MALFORMED : AOF_HOLE;
}

static inline void expect(struct cursor *cursor, char expected)
{
    char byte = take_byte(cursor);
    require(cursor, byte, byte == expected);
}

/* Reads a line such as "$12". Each number has one spelling, so its value stands for the line. */
static off_t take_number(struct cursor *cursor, char mark, char least_digit)
{
    expect(cursor, mark);
    char byte = take_byte(cursor);
    require(cursor, byte, byte >= least_digit && byte <= '9');
    off_t number = byte - '0';
    for (int digits = 1; cursor->shape == AOF_WHOLE && (byte = take_byte(cursor)) != '\r';
         digits++) {
        require(cursor, byte, byte >= '0' && byte <= '9' && number && digits < NUMBER_MAX_DIGITS);
        number = number * 10 + (byte - '0');
    }
    expect(cursor, '\n');
    cursor->checksum = (cursor->checksum + (uint64_t)number) * ODD_MULTIPLIER;
    return cursor->shape == AOF_WHOLE ? number : 0;
}

/* Copies the word into room, unless that is NULL. */
static struct slice take_word(struct cursor *cursor, off_t checked_bytes, char *room)
{
    struct slice word = slice_of("");
    off_t bytes = take_number(cursor, '$', '0');
    const char *data = bytes <= checked_bytes ? take(cursor, bytes) : NULL;
    if (data) {
        cursor->checksum = XXH3_64bits_withSeed(data, (size_t)bytes, cursor->checksum);
        if (room)
            word = (struct slice){memcpy(room, data, (size_t)bytes), (size_t)bytes};
    } else {
        advance(cursor, bytes);
    }
    expect(cursor, '\r');
    expect(cursor, '\n');
    return word;
}

struct aof_transaction aof_read(struct aof_reader *reader, off_t start, off_t limit)
{
    struct cursor cursor = {.reader = reader, .at = start, .limit = limit};
    char room[NAMED_WORDS][AOF_WORD_BYTES];
    bool is_open = false;
    do {
        struct aof_command command = {.value = slice_of(""), .key = slice_of("")};
        off_t count = take_number(&cursor, '*', '1');
        command.verb = take_word(&cursor, AOF_WORD_BYTES, room[0]);
        if (count > 1)
            command.key = take_word(&cursor, AOF_WORD_BYTES, room[1]);
        if (count > 2)
            command.value = take_word(&cursor, AOF_CHECKED_VALUE_BYTES, room[2]);
        for (off_t i = NAMED_WORDS; i < count && cursor.shape == AOF_WHOLE; i++)
            take_word(&cursor, AOF_CHECKED_VALUE_BYTES, NULL);

        if (slice_is_any_case(command.verb, is_open ? "EXEC" : "MULTI"))
            is_open = !is_open;
        if (reader->visit && cursor.shape == AOF_WHOLE)
            reader->visit(reader->context, &command);
    } while (is_open && cursor.shape == AOF_WHOLE);
    return (struct aof_transaction){cursor.shape, cursor.at, (uint32_t)cursor.checksum};
}

bool aof_has_text_at(struct aof_reader *reader, off_t offset, const char *text)
{
    const char *data = offset < 0 ? NULL : bytes_at(reader, offset, (off_t)strlen(text));
    return data && memcmp(data, text, strlen(text)) == 0;
}

bool aof_is_snapshot(struct aof_reader *reader)
{
    return aof_has_text_at(reader, 0, "REDIS") || aof_has_text_at(reader, 0, "VALKEY");
}

off_t aof_end_without_zeros(struct aof_reader *reader, off_t end)
{
    for (off_t left = 0; left == 0 && end > 0;) {
        left = MIN(end, AOF_WINDOW_BYTES);
        const char *block = bytes_at(reader, end - left, left);
        for (; block && left > 0 && block[left - 1] == '\0'; left--)
            end--;
    }
    return end;
}
