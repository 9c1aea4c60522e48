/* The input is receiver.conf. Nothing is needed of it beyond its text, so that the paths in it are
 * never opened. */
#include "base/memory.h"
#include "config/config.h"
#include "config/types/retry.h"
#include "os/file.h"
#include <sys/mman.h>
#include <unistd.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_promises(const struct config *config)
{
    require(config->endpoint_count > 0 && address_is_set(&config->listen));
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        require(config_endpoint(config, endpoint->name) == endpoint);
        require(!strpbrk(endpoint->name, "/{}: ") && endpoint->name[0] != '.');
        require(endpoint->verifier.sender && endpoint->hook.command && endpoint->path[0] == '/');
        require(endpoint->dedup_ttl_ms >= 2 * endpoint->verifier.tolerance_ms);
        require(endpoint->concurrency > 0 && endpoint->max_body_bytes <= config->upload_bytes);
        require(retry_wait_ms(endpoint->retry, 1, UINT32_MAX) >= -1);
        endpoint_takes_type(endpoint, "form.submitted");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    int fd = memfd_create("receiver.conf", 0);
    require(file_write_all(fd, (struct slice){(const char *)data, bytes}) == 0);
    char *path = memory_format("/proc/self/fd/%d", fd);
    struct buffer faults = {0};
    const struct config *config = config_load(path, 0, &faults);
    require(!config == (faults.bytes > 0));
    require(!strpbrk(buffer_slice(&faults).data, "\x1b\r"));
    if (config)
        check_promises(config);
    config_release(config);
    buffer_release(&faults);
    free(path);
    close(fd);
    return 0;
}
