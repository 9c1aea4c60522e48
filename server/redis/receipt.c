#include "redis/receipt.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "os/damage.h"
#include "os/file.h"
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

struct receipt_file {
    uint64_t name;     /* random; it names the key */
    uint64_t location; /* a digest of the settings that chose the Redis */
    int64_t count, acknowledged_ms;
};

struct receipt {
    char *state_dir, *path, *key;
    uint64_t location;
    int fd;
    struct receipt_file *file, unsaved; /* file leads to unsaved while the disk is full */
};

static char *path_in(const char *state_dir)
{
    return memory_format("%s/receipt", state_dir);
}

static char *key_of(const struct config *config, const struct receipt_file *file)
{
    return memory_format("%s:receipt:%016" PRIx64, config->redis_prefix, file->name);
}

/* Sentinels come and go, while the primary that they name stays the same store. */
static uint64_t location_of(const struct config *config)
{
    const struct redis_location *redis = &config->redis;
    char *server = redis->sentinel_master ? memory_copy_text(redis->sentinel_master)
                   : redis->address_count ? address_text(&redis->addresses[0])
                                          : memory_copy_text("");
    char *text = memory_format("%s %" PRId64 " %s", server, redis->database, config->redis_prefix);
    uint64_t digest = XXH3_64bits(text, strlen(text));
    free(text);
    free(server);
    return digest;
}

/* All zero if there is none. */
static struct receipt_file read_file(const char *state_dir)
{
    struct receipt_file file = {0};
    struct buffer content = {0};
    char *path = path_in(state_dir);
    file_read(path, &content, sizeof file, &(struct error){0});
    if (content.bytes == sizeof file)
        memcpy(&file, content.data, sizeof file);
    buffer_release(&content);
    free(path);
    return file;
}

int64_t receipt_read(const struct config *config, char **key)
{
    struct receipt_file file = read_file(config->state_dir);
    *key = file.location == location_of(config) ? key_of(config, &file) : NULL;
    return *key ? file.count : 0;
}

void receipt_forget(const char *state_dir, int64_t until_ms)
{
    struct receipt_file file = read_file(state_dir);
    if (!file.count || file.acknowledged_ms > until_ms)
        return;
    file.count = 0;
    char *path = path_in(state_dir);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0 && file_write_all(fd, (struct slice){(const char *)&file, sizeof file}) == 0)
        fsync(fd);
    file_close(fd);
    free(path);
}

static void unmap(struct receipt *receipt)
{
    if (receipt->file != &receipt->unsaved) {
        receipt->unsaved = *receipt->file;
        munmap(receipt->file, sizeof *receipt->file);
    }
    receipt->file = &receipt->unsaved;
    file_close(receipt->fd);
}

void receipt_keep_file(struct receipt *receipt)
{
    if (receipt->file != &receipt->unsaved && file_is_at(receipt->fd, receipt->path))
        return;
    unmap(receipt);
    struct slice content = {(const char *)&receipt->unsaved, sizeof receipt->unsaved};
    receipt->fd = open(receipt->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (receipt->fd < 0 || file_write_all(receipt->fd, content) < 0)
        return;
    void *mapped = mmap(NULL, content.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, receipt->fd, 0);
    if (mapped != MAP_FAILED)
        receipt->file = mapped;
}

struct receipt *receipt_open(const struct config *config)
{
    struct receipt *receipt = memory_zeroed(sizeof *receipt);
    *receipt = (struct receipt){.state_dir = memory_copy_text(config->state_dir),
                                .path = path_in(config->state_dir),
                                .location = location_of(config),
                                .fd = -1,
                                .file = &receipt->unsaved,
                                .unsaved = read_file(config->state_dir)};
    if (!receipt->unsaved.name)
        receipt->unsaved = (struct receipt_file){random_bits(), receipt->location, 0, 0};
    receipt->key = key_of(config, receipt->file);
    receipt_keep_file(receipt);
    return receipt;
}

void receipt_close(struct receipt *receipt)
{
    if (!receipt)
        return;
    unmap(receipt);
    free(receipt->state_dir);
    free(receipt->path);
    free(receipt->key);
    free(receipt);
}

const char *receipt_key(const struct receipt *receipt)
{
    return receipt->key;
}

static void report_loss(const struct receipt *receipt, int64_t count)
{
    int64_t lost = receipt->file->count - count;
    char *text = memory_format(
        "Redis has come back %s. It lacks %" PRId64 " of the writes for which this receiver "
        "answered 200, each of one delivery or more; the last was at %s. Restore a backup with "
        "--merge, or have the senders send them again.",
        count ? "older than it was" : "without our data", lost,
        clock_text(receipt->file->acknowledged_ms).text);
    log_error("redis.lost", LOG_NUMBER("writes", lost), LOG_TEXT("cause", text));
    damage_record(receipt->state_dir, NULL, text);
    free(text);
}

void receipt_compare(struct receipt *receipt, int64_t count)
{
    struct receipt_file *file = receipt->file;
    if (count < file->count) {
        if (file->location == receipt->location)
            report_loss(receipt, count);
        else
            log_warn("redis.changed",
                     LOG_TEXT("cause", "redis or redis_prefix names another store than at the last "
                                       "start; that one's events move only by backup and restore"));
        file->count = count;
    }
    if (file->location != receipt->location)
        file->location = receipt->location;
}

void receipt_acknowledge(struct receipt *receipt, int64_t count)
{
    if (count <= receipt->file->count)
        return;
    receipt->file->count = count;
    receipt->file->acknowledged_ms = clock_wall_ms();
}
