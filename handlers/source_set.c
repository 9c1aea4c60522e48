#include "handlers/source_set.h"
#include "base/memory.h"
#include "handlers/sender/description.h"

struct source_set *source_set_new(const struct sender *sender)
{
    struct source_set *set = memory_zeroed(sizeof *set);
    set->sender = sender;
    description_add_paths(sender, &set->paths);
    return set;
}

void source_set_add(struct source_set *set, const struct source *list, size_t count)
{
    for (const struct source *source = list; source < list + count; source++) {
        source_add_path(source, &set->paths);
        if (source->kind == SOURCE_FORM || source->kind == SOURCE_FIELD)
            description_add_form_paths(set->sender, &set->paths);
        if (source->kind == SOURCE_FIELD && sender_has_forms(set->sender))
            json_paths_add(&set->paths, source_add_path(set->sender->form_fields.list, &set->paths),
                           slice_of(source->name));
    }
}

void source_set_free(struct source_set *set)
{
    if (!set)
        return;
    json_paths_release(&set->paths);
    free(set);
}
