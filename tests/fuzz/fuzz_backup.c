/* The backup reader on any bytes, and the item decoder, which checksums would keep them from. An
 * item that is accepted must come back from a file, and not once a byte of that has changed. */
#include "base/memory.h"
#include "operations/backup/backup_file.h"

static int count_item(void *count, const struct item *item, struct error *err)
{
    (void)item, (void)err;
    ++*(int *)count;
    return 0;
}

static int items_in(void *data, size_t bytes)
{
    int count = 0;
    FILE *file = memory_checked(fmemopen(data, bytes, "r"));
    int result = backup_file_each(file, count_item, &count, &(struct error){0});
    fclose(file);
    return result < 0 ? -1 : count;
}

static void check_round_trip(const struct item *item, size_t damaged_at)
{
    char *data;
    size_t bytes;
    struct error err;
    struct backup_writer writer = {.file = memory_checked(open_memstream(&data, &bytes))};
    backup_file_add(&writer, item, &err);
    backup_file_add(&writer, &(struct item){.kind = ITEM_END}, &err);
    buffer_release(&writer.frame);
    fclose(writer.file);
    if (items_in(data, bytes) != 2)
        abort();
    data[damaged_at % bytes] ^= 1;
    if (items_in(data, bytes) != -1)
        abort();
    free(data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct buffer file = {0};
    buffer_add_text(&file, "webhook-receiver backup 1\n");
    buffer_add(&file, data, bytes);
    items_in(file.data, file.bytes);
    buffer_release(&file);

    for (enum item_kind kind = 0; kind < ITEM_END && bytes; kind++) {
        struct item item;
        if (item_decode(kind, (struct slice){(const char *)data + 1, bytes - 1}, &item))
            check_round_trip(&item, data[0]);
    }
    return 0;
}
