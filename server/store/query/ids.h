/* ids.h: the expiring keys by which duplicates are known. Blocks. */
#ifndef STORE_QUERY_IDS_H
#define STORE_QUERY_IDS_H
#include "redis/client.h"

struct remembered {
    struct slice endpoint;
    bool is_guard;
    struct digest digest;
    int64_t value;      /* names the event that had the id; see ids.values.lua */
    int64_t expires_ms; /* on our wall clock */
};

typedef int id_visit_fn(void *context, const struct remembered *id, struct error *err);

/* Visits, perhaps twice, each one that is there from start to end. visit fails with -1 and err. */
int ids_each(struct client *client, id_visit_fn *visit, void *context, struct error *err);
/* The same for one endpoint's ids whose events are no longer held. */
int ids_each_orphan(struct client *client, const char *endpoint, id_visit_fn *visit, void *context,
                    struct error *err);
int ids_forget_all(struct client *client, struct error *err);

struct trimmed_ids {
    int64_t forgotten, shortened, kept; /* the second is a part of the third */
};

/* Makes the endpoint's ids and guards expire as if they had always had that lifetime. Unless it
 * changes, it only counts. */
int ids_trim(struct client *client, const char *endpoint, int64_t ttl_ms, bool changes,
             struct trimmed_ids *trimmed, struct error *err);
#endif
