#include "operations/search/fold.h"
#include "base/memory.h"
#include "operations/search/lanes.h"
#include <sys/param.h>
#include <utf8proc.h>

/* Unicode's rules are applied to short pieces, since sorting a long run of marks is quadratic. */
enum {
    PIECE_CHARACTERS = 32,
    PIECE_MAX_CHARACTERS = 64, /* to wait for the end of a cluster */
    MAX_EXPANSION = 8,
    TURKISH_DOTTED_CAPITAL_I = 0x130,
    TURKISH_DOTLESS_I = 0x131,
    FIRST_HANGUL_VOWEL = 0x1160,
    LAST_HANGUL_FINAL = 0x11ff,
};

static bool is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

static size_t read_character(struct slice text, int32_t *character)
{
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.data,
                                               (utf8proc_ssize_t)text.bytes, character);
    if (length < 1)
        *character = (unsigned char)text.data[0];
    /* Which letter is the other case of these depends on the language, so all four are one. */
    if (*character == TURKISH_DOTTED_CAPITAL_I || *character == TURKISH_DOTLESS_I)
        *character = 'i';
    return length < 1 ? 1 : (size_t)length;
}

static bool joins_previous(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           (character >= FIRST_HANGUL_VOWEL && character <= LAST_HANGUL_FINAL);
}

/* Folds the first character and what follows it up to the next ASCII. Returns the bytes read. */
static size_t fold_piece(struct buffer *out, struct slice text)
{
    const utf8proc_option_t options = UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    utf8proc_uint8_t piece[PIECE_MAX_CHARACTERS * 4];
    utf8proc_ssize_t piece_bytes = 0;
    size_t read = 0;
    for (size_t count = 0; read < text.bytes && count < PIECE_MAX_CHARACTERS; count++) {
        int32_t character;
        size_t length = read_character(slice_after(text, read), &character);
        if (count && (is_ascii(text.data[read]) ||
                      (count >= PIECE_CHARACTERS && !joins_previous(character))))
            break;
        piece_bytes += utf8proc_encode_char(character, piece + piece_bytes);
        read += length;
    }

    int32_t folded[PIECE_MAX_CHARACTERS * MAX_EXPANSION + 1];
    utf8proc_ssize_t count =
        utf8proc_decompose(piece, piece_bytes, folded, COUNT_OF(folded) - 1, options);
    if (count > 0 && count < (utf8proc_ssize_t)COUNT_OF(folded))
        buffer_add(out, folded, (size_t)utf8proc_reencode(folded, count, options));
    return read;
}

/* Leaves the last ASCII character before any other, since an accent may follow it. */
static size_t fold_ascii(struct buffer *out, struct slice text)
{
    char *room = buffer_reserve(out, text.bytes + sizeof(lanes));
    size_t run = 0;
    for (; run < text.bytes; run += sizeof(lanes)) {
        lanes bytes = lanes_at(text, run);
        bytes |= (bytes >= 'A') & (bytes <= 'Z') & ('a' - 'A');
        memcpy(room + run, &bytes, sizeof bytes);
        if (lanes_any(bytes < 0))
            break;
    }
    run = MIN(run, text.bytes);
    while (run < text.bytes && is_ascii(text.data[run]))
        run++;
    if (run && run < text.bytes)
        run--;
    buffer_commit(out, run);
    return run;
}

void fold_add(struct buffer *out, struct slice text)
{
    while (text.bytes) {
        text = slice_after(text, fold_ascii(out, text));
        if (text.bytes)
            text = slice_after(text, fold_piece(out, text));
    }
}
