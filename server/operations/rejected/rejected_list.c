#include "operations/rejected/rejected_list.h"
#include "base/memory.h"
#include "base/sort.h"
#include <sys/param.h>

/* A position is the time of arrival, then the order within that millisecond, and then a part of the
 * id, which tells the rejections of different endpoints apart. */
enum {
    ORDER_BITS = 8,
    ID_BITS = 12,
};

struct lister {
    const struct config *config;
    struct rejected_list *list;
    struct recovered recovered;
    struct buffer rows; /* They own their texts. */
    int64_t last_ms, order;
    bool has_more;
};

static int64_t position_of(struct lister *lister, const struct rejection *rejection)
{
    lister->order = rejection->received_ms == lister->last_ms ? lister->order + 1 : 0;
    lister->last_ms = rejection->received_ms;
    uint64_t time = (uint64_t)rejection->received_ms << ORDER_BITS |
                    (uint64_t)MIN(lister->order, (1 << ORDER_BITS) - 1);
    return (int64_t)(time << ID_BITS | strtoull(rejection->id, NULL, 16) % (1 << ID_BITS));
}

static int oldest_first(const void *left, const void *right)
{
    const struct rejected_row *a = left, *b = right;
    return sort_by_number(&a->position, &b->position);
}

static int newest_first(const void *a, const void *b)
{
    return -oldest_first(a, b);
}

static size_t row_count(const struct lister *lister)
{
    return lister->rows.bytes / sizeof(struct rejected_row);
}

/* Sorts the rows, and frees all but the first few. */
static void keep_first(struct lister *lister, size_t kept)
{
    struct rejected_row *rows = (void *)lister->rows.data;
    size_t count = row_count(lister);
    if (count)
        qsort(rows, count, sizeof *rows, lister->list->oldest_first ? oldest_first : newest_first);
    for (size_t i = kept; i < count; i++) {
        free((char *)rows[i].rejection.id);
        free((char *)rows[i].rejection.endpoint);
        free((char *)rows[i].rejection.cause);
        free((char *)rows[i].rejection.client);
        free(rows[i].event_id);
        lister->rows.bytes -= sizeof *rows;
        lister->has_more = true;
    }
}

static void hold(struct lister *lister, const struct rejection *rejection, struct standing standing,
                 int64_t position)
{
    struct rejected_row row = {
        .rejection.id = memory_copy_text(rejection->id),
        .rejection.endpoint = memory_copy_text(rejection->endpoint),
        .rejection.received_ms = rejection->received_ms,
        .rejection.verdict = rejection->verdict,
        .rejection.cause = memory_copy_text(rejection->cause),
        .rejection.client = memory_copy_text(rejection->client),
        .rejection.request.body.bytes = rejection->request.body.bytes,
        .standing = standing,
        .event_id = standing_event_id(lister->config, rejection, standing),
        .position = position,
    };
    buffer_add(&lister->rows, &row, sizeof row);
    size_t limit = (size_t)lister->list->limit;
    if (limit && row_count(lister) / 2 >= limit)
        keep_first(lister, limit);
}

static int consider(void *context, const struct rejection *rejection)
{
    struct lister *lister = context;
    struct rejected_list *list = lister->list;
    struct standing standing = standing_of(lister->config, &lister->recovered, rejection);
    int64_t position = position_of(lister, rejection);
    list->counts[standing.result]++;
    if (!rejected_filter_takes(&list->filter, standing.result))
        return 0;
    list->total++;
    list->newest_ms = MAX(list->newest_ms, rejection->received_ms);
    list->clock_error_ms = MAX(list->clock_error_ms, standing.clock_error_ms);
    if (position > list->after && (!list->before || position < list->before))
        hold(lister, rejection, standing, position);
    return 0;
}

int rejected_list_run(const struct config *config, struct rejected_list *list,
                      void (*visit)(void *context, const struct rejected_row *row), void *context,
                      struct error *err)
{
    struct lister lister = {config, list, .recovered = recovered_read(config->state_dir)};
    int result = rejected_each(config, &list->filter, consider, &lister, err);
    keep_first(&lister, list->limit ? (size_t)list->limit : SIZE_MAX);
    const struct rejected_row *rows = (void *)lister.rows.data;
    for (size_t i = 0; result == 0 && i < row_count(&lister); i++) {
        visit(context, &rows[i]);
        list->next = lister.has_more ? rows[i].position : 0;
    }
    keep_first(&lister, 0);
    buffer_release(&lister.rows);
    recovered_release(&lister.recovered);
    return result;
}
