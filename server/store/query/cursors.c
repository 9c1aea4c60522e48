#include "store/query/cursors.h"
#include "base/memory.h"
#include "base/sort.h"
#include <sys/param.h>

/* Pages grow, so that a short listing reads little of each endpoint. */
enum {
    FIRST_PAGE_ROWS = 16,
    PAGE_ROWS = 256,
    ALL_PAGES_ROWS = 1 << 16,
};

struct cursor {
    const char *endpoint;
    struct range unread;
    size_t page_rows;
    struct row *rows; /* of its page, oldest first */
    size_t row_count, rows_taken;
    redisReply *next_page;
    bool has_asked, has_last_page, is_omitted;
};

struct cursors {
    struct client *client;
    struct omissions *omissions;
    struct cursor *all;
    size_t count;
    struct cursor **heap; /* of those that have a row; the first has the next */
    size_t heap_count;
    bool has_started;
};

struct cursors *cursors_new(struct client *client, const char *const *endpoints, struct range range,
                            struct omissions *omissions)
{
    struct cursors *cursors = memory_zeroed(sizeof *cursors);
    *cursors = (struct cursors){.client = client, .omissions = omissions};
    while (endpoints[cursors->count])
        cursors->count++;
    cursors->all = memory_resize(NULL, cursors->count + 1, sizeof *cursors->all);
    cursors->heap = memory_resize(NULL, cursors->count + 1, sizeof(struct cursor *));
    for (size_t i = 0; i < cursors->count; i++)
        cursors->all[i] = (struct cursor){.endpoint = endpoints[i], .unread = range};
    return cursors;
}

void cursors_free(struct cursors *cursors)
{
    client_wait(cursors->client, NULL);
    for (size_t i = 0; i < cursors->count; i++) {
        freeReplyObject(cursors->all[i].next_page);
        free(cursors->all[i].rows);
    }
    free(cursors->all);
    free(cursors->heap);
    free(cursors);
}

int cursors_omit(struct cursors *cursors, struct cursor *cursor, struct error *err)
{
    cursor->is_omitted = true;
    return omissions_add_endpoint(cursors->omissions, cursors->client, cursor->endpoint, err);
}

const char *cursor_endpoint(const struct cursor *cursor)
{
    return cursor->endpoint;
}

bool cursor_is_omitted(const struct cursor *cursor)
{
    return cursor->is_omitted;
}

static int ask_for_page(struct cursors *cursors, struct cursor *cursor, struct error *err)
{
    size_t most = MIN(PAGE_ROWS, ALL_PAGES_ROWS / cursors->count);
    cursor->page_rows = MAX(FIRST_PAGE_ROWS, MIN(2 * cursor->page_rows, most));
    struct command page = client_script(cursors->client, "page", cursor->endpoint);
    command_add_number(&page, cursor->unread.states);
    command_add_number(&page, cursor->unread.after);
    command_add_number(&page, cursor->unread.before);
    command_add_number(&page, cursor->unread.oldest_first);
    command_add_number(&page, (int64_t)cursor->page_rows);
    command_add_number(&page, cursor->unread.is_rough);
    cursor->has_asked = true;
    return client_ask(cursors->client, page, &cursor->next_page, err);
}

/* What is no number reads as 0, which names no event. */
static int64_t take_number(struct slice *words)
{
    struct slice word = slice_take_until(words, ' ');
    return word.bytes ? strtoll(word.data, NULL, 10) : 0;
}

static void read_page(struct cursor *cursor, const redisReply *page)
{
    int64_t *start = cursor->unread.oldest_first ? &cursor->unread.after : &cursor->unread.before;
    bool are_pending_untried = reply_number_at(page, 1 + STATES);
    struct buffer rows = {0};
    for (enum state state = 0; state < STATES; state++)
        for (struct slice words = reply_slice(page->element[1 + state]); words.bytes;) {
            struct row row = {.token = take_number(&words),
                              .state = state,
                              .is_untried = state == STATE_PENDING && are_pending_untried,
                              .cursor = cursor};
            row.position = cursor->unread.is_rough ? *start : take_number(&words);
            buffer_add(&rows, &row, sizeof row);
        }
    free(cursor->rows);
    cursor->rows = (struct row *)rows.data;
    cursor->row_count = rows.bytes / sizeof(struct row);
    cursor->rows_taken = 0;
    if (cursor->rows && !cursor->unread.is_rough)
        qsort(cursor->rows, cursor->row_count, sizeof(struct row), sort_by_number);

    *start = reply_number_at(page, 0);
    cursor->has_last_page = !*start;
}

static int turn_page(struct cursors *cursors, struct cursor *cursor, struct error *err)
{
    bool is_first = !cursor->rows;
    if (!cursor->has_asked && ask_for_page(cursors, cursor, err) < 0)
        return -1;
    client_wait(cursors->client, &cursor->next_page);
    if (client_check(cursors->client, cursor->next_page, err) < 0)
        return cursors_omit(cursors, cursor, err);
    read_page(cursor, cursor->next_page);
    freeReplyObject(cursor->next_page);
    cursor->next_page = NULL;
    cursor->has_asked = false;
    /* Whoever has used up one page will probably want a third, and Redis can make it meanwhile. */
    return is_first || cursor->has_last_page ? 0 : ask_for_page(cursors, cursor, err);
}

/* Returns 1 if it has a row, 0 if it has no more, or -1. */
static int prepare(struct cursors *cursors, struct cursor *cursor, struct error *err)
{
    if (cursor->rows_taken == cursor->row_count && !cursor->has_last_page && !cursor->is_omitted &&
        turn_page(cursors, cursor, err) < 0)
        return -1;
    return cursor->rows_taken < cursor->row_count && !cursor->is_omitted;
}

static const struct row *next_row(const struct cursor *cursor)
{
    size_t taken = cursor->rows_taken;
    return &cursor->rows[cursor->unread.oldest_first ? taken : cursor->row_count - 1 - taken];
}

static bool comes_before(const struct cursor *a, const struct cursor *b)
{
    int64_t first = next_row(a)->position, second = next_row(b)->position;
    return a->unread.oldest_first ? first < second : first > second;
}

static void sift_down(struct cursors *cursors, size_t at)
{
    struct cursor **heap = cursors->heap;
    for (size_t child; (child = 2 * at + 1) < cursors->heap_count; at = child) {
        if (child + 1 < cursors->heap_count && comes_before(heap[child + 1], heap[child]))
            child++;
        if (!comes_before(heap[child], heap[at]))
            return;
        struct cursor *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static int start(struct cursors *cursors, struct error *err)
{
    cursors->has_started = true;
    for (size_t i = 0; i < cursors->count; i++)
        if (ask_for_page(cursors, &cursors->all[i], err) < 0)
            return -1;
    for (size_t i = 0; i < cursors->count; i++) {
        int has_row = prepare(cursors, &cursors->all[i], err);
        if (has_row < 0)
            return -1;
        if (has_row)
            cursors->heap[cursors->heap_count++] = &cursors->all[i];
    }
    for (size_t i = cursors->heap_count / 2; i-- > 0;)
        sift_down(cursors, i);
    return 0;
}

int cursors_next(struct cursors *cursors, struct row *row, struct error *err)
{
    if (!cursors->has_started && start(cursors, err) < 0)
        return -1;
    if (!cursors->heap_count)
        return 0;
    struct cursor *first = cursors->heap[0];
    *row = *next_row(first);
    first->rows_taken++;
    int has_row = prepare(cursors, first, err);
    if (has_row < 0)
        return -1;
    if (!has_row)
        cursors->heap[0] = cursors->heap[--cursors->heap_count];
    sift_down(cursors, 0);
    return 1;
}
