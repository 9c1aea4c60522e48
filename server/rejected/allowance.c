#include "rejected/allowance.h"
#include "base/memory.h"
#include <arpa/inet.h>
#include <string.h>
#include <xxhash.h>

enum {
    CELLS = 1024,
    SMALLEST_CLASS_BYTES = 8 << 10,
    CLASS_FACTOR = 8,
    LIGHT_PARTS = 64, /* of the cap: what a light holder may send in a burst */
    LIGHT_BYTES_PER_MS = 8,
    PLACE_MS = 12 * 3600 * 1000,
};

/* A burst is kept up to the folder's size. More of it would only push out its beginning. */
static const struct {
    int64_t burst_parts, bytes_per_ms;
    int64_t queue_bytes; /* a lone rejection may be larger */
} rules[PRIORITIES] = {
    [PRIORITY_HEAVY] = {1, 1024, 32 << 20},
    [PRIORITY_LIGHT] = {4, 128, 36 << 20},
    [PRIORITY_EARLY] = {4, 128, 38 << 20},
    [PRIORITY_KNOWN] = {4, 128, 40 << 20},
};

/* Both tables are indexed by hash, and whoever comes to a cell last has it or shares it. */
struct clients {
    uint64_t seed;
    uint64_t authentic[CELLS];
    struct bucket sent[CELLS];
};

struct clients *clients_new(uint64_t seed)
{
    struct clients *clients = memory_zeroed(sizeof *clients);
    clients->seed = seed;
    return clients;
}

void clients_free(struct clients *clients)
{
    free(clients);
}

/* Whoever has one IPv6 address has its whole /64. */
static uint64_t hash_client(const struct clients *clients, const char *address)
{
    struct in6_addr ipv6;
    if (strchr(address, ':') && inet_pton(AF_INET6, address, &ipv6) == 1)
        return XXH3_64bits_withSeed(&ipv6, sizeof ipv6 / 2, clients->seed);
    return XXH3_64bits_withSeed(address, strlen(address), clients->seed);
}

void clients_note_authentic(struct clients *clients, const char *address)
{
    uint64_t client = hash_client(clients, address);
    clients->authentic[client % CELLS] = client;
}

struct holder clients_holder(const struct clients *clients, const char *address, int64_t bytes)
{
    struct holder holder = {.client = hash_client(clients, address)};
    holder.is_known = clients->authentic[holder.client % CELLS] == holder.client;
    for (; bytes >= SMALLEST_CLASS_BYTES; bytes /= CLASS_FACTOR)
        holder.size_class++;
    return holder;
}

static bool pour(struct bucket *bucket, const struct demand *demand, int64_t burst_parts,
                 int64_t bytes_per_ms)
{
    int64_t leaked = (demand->now_ms - bucket->at_ms) * bytes_per_ms;
    bucket->used_bytes = leaked < bucket->used_bytes ? bucket->used_bytes - leaked : 0;
    bucket->at_ms = demand->now_ms;
    if (demand->bytes > demand->cap_bytes / burst_parts - bucket->used_bytes)
        return false;
    bucket->used_bytes += demand->bytes;
    return true;
}

static bool take_place(struct early_clients *early, uint64_t client, int64_t now_ms)
{
    size_t count = COUNT_OF(early->places), at = 0;
    while (at < count && early->places[at].client != client)
        at++;
    for (size_t i = 0; at == count && i < count; i++)
        if (early->places[i].until_ms <= now_ms)
            at = i;
    if (at == count)
        return false;
    early->places[at].client = client;
    early->places[at].until_ms = now_ms + PLACE_MS;
    return true;
}

bool allowance_take(struct allowance *allowance, struct clients *clients,
                    const struct holder *holder, const struct demand *demand)
{
    struct bucket *sent = &clients->sent[(holder->client + holder->size_class) % CELLS];
    bool is_early = take_place(&allowance->early, holder->client, demand->now_ms);
    enum priority priority = holder->is_known ? PRIORITY_KNOWN
                             : is_early       ? PRIORITY_EARLY
                                              : PRIORITY_LIGHT;
    if (!pour(sent, demand, LIGHT_PARTS, LIGHT_BYTES_PER_MS))
        priority = PRIORITY_HEAVY;
    if (demand->queued_bytes && demand->queued_bytes + demand->bytes > rules[priority].queue_bytes)
        return false;
    for (unsigned i = 0; i <= priority; i++)
        if (pour(&allowance->buckets[i], demand, rules[i].burst_parts, rules[i].bytes_per_ms))
            return true;
    return false;
}
