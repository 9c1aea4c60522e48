/* restored_ids.h: the ids and guards that a restore has written together with their events. A
 * backup lists most of them a second time, and Redis need not be asked about those. */
#ifndef OPERATIONS_BACKUP_RESTORED_IDS_H
#define OPERATIONS_BACKUP_RESTORED_IDS_H
#include "store/query/ids.h"

struct restored_ids { /* starts zeroed */
    struct buffer entries;
    bool is_sorted;
};

void restored_ids_add(struct restored_ids *ids, const struct remembered *id);
/* Whether that id has been added, and lasts about as long or longer. */
bool restored_ids_cover(struct restored_ids *ids, const struct remembered *id);
void restored_ids_release(struct restored_ids *ids);
#endif
