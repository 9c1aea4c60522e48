/* Search on any bytes. It agrees with a plain search, a word is found whatever stands beside it,
 * and an excerpt is whole UTF-8. */
#include "base/text.h"
#include "operations/search/search.h"
#include "tests/unit/plain_search.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct slice text = {(const char *)data, bytes};
    struct buffer wanted = {0}, planted = {0};
    buffer_add_slice(&wanted, slice_take_until(&text, '\n'));
    struct search *search = search_new(wanted.data, &(struct config){0});
    if (search_finds(search, text) && !text_is_utf8(search_excerpt(search)))
        abort();
    if (search_finds(search, text) != plain_finds(wanted.data, text) ||
        search_finds_in_attempt_log(search, text) != plain_finds_in_attempt_log(wanted.data, text))
        abort();

    buffer_add_slice(&planted, text);
    buffer_format(&planted, "\n%s\n", wanted.data);
    buffer_add_slice(&planted, text);
    if (!search_finds(search, buffer_slice(&planted)))
        abort();
    search_free(search);
    buffer_release(&planted);
    buffer_release(&wanted);
    return 0;
}
