/* The input is receiver.conf; what follows a form feed is a file that it includes. Nothing is
 * needed of it beyond its text, so that the paths in it are never opened. Each endpoint is then
 * offered an event. */
#include "base/memory.h"
#include "os/file.h"
#include "routing/choice.h"
#include <sys/mman.h>
#include <unistd.h>

static const char event[] =
    "{\"id\":\"1\",\"event\":\"form.submitted\",\"data\":{\"form_name\":\"Quote\","
    "\"values\":{\"a\":\"\\u0000\\ud83d\",\"n\":-1.5e3,\"list\":[1,\"x\",{}]}}}";

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void offer_event(const struct endpoint *endpoint)
{
    struct record copy, stored = {.type = slice_of("form.submitted"),
                                  .headers = slice_of("X-A: b\n"),
                                  .query = slice_of("a=1&a=%00"),
                                  .body = slice_of(event)};
    struct digest key;
    if (choice_takes_stored(endpoint, &stored, &copy, &key))
        require(endpoint_has_hook(endpoint) &&
                copy.key.bytes == (endpoint->key ? DIGEST_BYTES : 0));
}

static void check_promises(const struct config *config)
{
    require(address_is_set(&config->listen));
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        require(config_endpoint(config, endpoint->name) == endpoint);
        require(!strpbrk(endpoint->name, "/{}: ") && endpoint->name[0] != '.');
        require(endpoint->verifier.sender && endpoint->path[0] == '/');
        require(endpoint_has_hook(endpoint) || endpoint->first_destination);
        require(!endpoint->from || (!endpoint->first_destination && !endpoint->next_on_path &&
                                    endpoint->verifier.sender == endpoint->from->verifier.sender));
        require(endpoint->dedup_ttl_ms >= 2 * endpoint->verifier.tolerance_ms);
        require(endpoint->concurrency > 0 && endpoint->max_body_bytes <= config->upload_bytes);
        require(retry_wait_ms(endpoint->retry, 1, UINT32_MAX) >= -1);
        offer_event(endpoint);
    }
}

static int file_of(struct slice text)
{
    int fd = memfd_create("receiver.conf", 0);
    require(file_write_all(fd, text) == 0);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct slice rest = {(const char *)data, bytes};
    /* An include of the input's own could open any file. */
    for (size_t i = 0; i + strlen("include") <= bytes; i++)
        if (strncasecmp(rest.data + i, "include", strlen("include")) == 0)
            return 0;
    struct slice own = slice_take_until(&rest, '\f');
    int included = file_of(rest);
    struct buffer text = {0};
    if (rest.bytes)
        buffer_format(&text, "[server]\ninclude = /proc/self/fd/%d\n", included);
    buffer_add_slice(&text, own);
    int fd = file_of(buffer_slice(&text));
    buffer_release(&text);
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
    close(included);
    return 0;
}
