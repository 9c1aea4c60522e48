#define ZLIB_CONST
#include "handlers/formats/compression.h"
#include "base/memory.h"
#include <sys/param.h>
#include <zlib.h>

enum {
    GZIP_OR_ZLIB = MAX_WBITS + 32, /* asks zlib to tell the two apart */
    CHUNK_BYTES = 16 << 10,
};

static bool is_gzip(struct slice body)
{
    return slice_take_prefix(&body, "\x1f\x8b\x08");
}

/* RFC 1950: the method is 8, the window is at most 32K, and two bytes make a multiple of 31. */
static bool is_zlib(struct slice body)
{
    const unsigned char *start = (const unsigned char *)body.data;
    return body.bytes > 2 && (start[0] & 0x8f) == Z_DEFLATED &&
           (start[0] * 256 + start[1]) % 31 == 0;
}

bool compression_is_likely(struct slice body)
{
    return is_gzip(body) || is_zlib(body);
}

static enum decoding inflate_all(z_stream *stream, size_t max_bytes, struct buffer *out)
{
    int status = Z_OK;
    while (status == Z_OK && out->bytes <= max_bytes) {
        uInt room = (uInt)MIN(max_bytes - out->bytes, CHUNK_BYTES) + 1;
        stream->next_out = (Bytef *)buffer_reserve(out, room);
        stream->avail_out = room;
        status = inflate(stream, Z_NO_FLUSH);
        buffer_commit(out, room - stream->avail_out);
        /* A gzip body may be several gzip files in a row. */
        if (status == Z_STREAM_END &&
            is_gzip((struct slice){(const char *)stream->next_in, stream->avail_in}))
            status = inflateReset(stream);
    }
    if (status == Z_MEM_ERROR)
        memory_checked(NULL);
    if (out->bytes > max_bytes)
        return DECODING_TOO_LARGE;
    return status == Z_STREAM_END ? DECODING_DONE : DECODING_PLAIN;
}

enum decoding compression_decode(struct slice body, size_t max_bytes, struct buffer *out)
{
    if (!compression_is_likely(body))
        return DECODING_PLAIN;
    z_stream stream = {.next_in = (const Bytef *)body.data, .avail_in = (uInt)body.bytes};
    if (inflateInit2(&stream, GZIP_OR_ZLIB) != Z_OK)
        memory_checked(NULL);
    enum decoding decoding = inflate_all(&stream, max_bytes, out);
    inflateEnd(&stream);
    if (decoding != DECODING_DONE)
        buffer_release(out);
    return decoding;
}

const char *compression_name(struct slice body)
{
    if (is_gzip(body))
        return "gzip";
    struct buffer start = {0};
    bool decodes = compression_decode(body, CHUNK_BYTES, &start) != DECODING_PLAIN;
    buffer_release(&start);
    return decodes ? "deflate" : "";
}
