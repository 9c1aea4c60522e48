/* The mutant that the soak test must catch: linked with --wrap=store_submit, the receiver answers
 * 200 first and stores afterwards. It still stores everything, unless it is killed. */
#include "base/memory.h"
#include "store/store.h"
#include "store/store_parts.h"

typedef void done_fn(void *context, enum stored stored);
typedef void submit_fn(struct store *store, const struct record *record, done_fn *done,
                       void *context);
submit_fn real_submit __asm__("__real_store_submit");
submit_fn early_submit __asm__("__wrap_store_submit");

struct early {
    struct store *store;
    struct buffer encoded;
    struct record record;
    struct timer *timer;
    done_fn *done;
    void *context;
};

static void on_stored(void *context, enum stored stored)
{
    (void)stored;
    struct early *early = context;
    buffer_release(&early->encoded);
    free(early);
}

static void reply_then_store(void *context)
{
    struct early *early = context;
    timer_free(early->timer);
    early->done(early->context, STORED_NEW);
    real_submit(early->store, &early->record, on_stored, early);
}

void early_submit(struct store *store, const struct record *record, done_fn *done, void *context)
{
    struct early *early = memory_zeroed(sizeof *early);
    *early = (struct early){.store = store, .done = done, .context = context};
    record_add_head(&early->encoded, record);
    buffer_add_slice(&early->encoded, record->body);
    record_decode(buffer_slice(&early->encoded), &early->record);
    early->timer = timer_new(store_parts(store)->loop, reply_then_store, early);
    timer_start(early->timer, 0);
}
