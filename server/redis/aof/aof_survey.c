#include "redis/aof/aof_survey.h"
#include "base/memory.h"
#include <unistd.h>

static void add_fault(struct aof_survey *survey, struct aof_fault fault)
{
    /* The list doubles whenever its length reaches a power of two. */
    if (!(survey->fault_count & (survey->fault_count - 1)))
        survey->faults = memory_resize(survey->faults, 2 * survey->fault_count + 1, sizeof fault);
    survey->faults[survey->fault_count++] = fault;
}

static off_t indexed_bytes(const struct aof_index *index)
{
    return index->count ? index->entries[index->count - 1].end : 0;
}

/* Moves survey->end past the last transaction that matches its entry, and returns the fault that
 * begins there, if any. Each is sought where the index puts it. If damage has changed the file's
 * size, those after the damage are found by their distance from the end. */
static struct aof_fault match_entries(struct aof_survey *survey, struct aof_reader *reader,
                                      const struct aof_index *index, size_t *unmatched)
{
    struct aof_fault fault = {0};
    off_t growth = survey->bytes - indexed_bytes(index);
    for (size_t i = 0; i < index->count; i++) {
        const struct aof_entry *entry = &index->entries[i];
        off_t start = i ? entry[-1].end : 0, bytes = entry->end - start;
        if (start < survey->end || !aof_entry_matches(entry, bytes, reader, start)) {
            start += growth;
            if (!growth || !*unmatched || start < survey->end ||
                !aof_entry_matches(entry, bytes, reader, start)) {
                fault.transactions++;
                fault.indexed_ms = entry->indexed_s * INT64_C(1000);
                ++*unmatched;
                continue;
            }
        }
        fault.end = start;
        if (fault.transactions || fault.end > fault.start)
            add_fault(survey, fault);
        survey->end = start + bytes;
        fault = (struct aof_fault){.start = survey->end};
    }
    return fault;
}

/* Moves at past the whole transactions, and returns the shape of what follows them. */
static enum aof_shape skip_whole(struct aof_reader *reader, off_t *at, off_t limit)
{
    struct aof_transaction next;
    while ((next = aof_read(reader, *at, limit)).shape == AOF_WHOLE)
        *at = next.end;
    return next.shape;
}

static bool is_well_formed(struct aof_reader *reader, off_t bytes)
{
    off_t at = 0;
    skip_whole(reader, &at, bytes);
    return at == bytes;
}

/* What the index does not reach is dropped from its start: a length that has shrunk makes the rest
 * of a body read as commands, and these come before the place where the reading fails. */
void aof_survey_blame_tail(struct aof_survey *survey, const struct aof_index *index)
{
    off_t indexed = indexed_bytes(index);
    off_t start = indexed && indexed < survey->end ? indexed : survey->end;
    if (survey->fault_count && survey->faults[survey->fault_count - 1].end > start)
        start = survey->faults[survey->fault_count - 1].end;
    add_fault(survey, (struct aof_fault){.start = start, .end = survey->bytes});
    survey->end = survey->bytes;
    survey->missing_bytes = 0;
}

struct aof_survey aof_survey(struct aof_reader *reader, const struct aof_index *index)
{
    struct aof_survey survey = {.bytes = lseek(reader->fd, 0, SEEK_END)};
    /* Every command ends in a line feed, so no whole one loses a byte to this. */
    off_t written = aof_end_without_zeros(reader, survey.bytes);
    survey.ends_in_zeros = written < survey.bytes;

    size_t unmatched = 0;
    struct aof_fault last = match_entries(&survey, reader, index, &unmatched);
    if (!last.transactions) {
        if (skip_whole(reader, &survey.end, written) == AOF_MALFORMED)
            aof_survey_blame_tail(&survey, index);
    } else if (!survey.fault_count && written < index->entries[index->count - unmatched].end &&
               aof_read(reader, survey.end, written).shape == AOF_CUT_SHORT) {
        survey.missing_bytes = indexed_bytes(index) - survey.end;
    } else if (2 * unmatched > index->count && survey.bytes != indexed_bytes(index) &&
               is_well_formed(reader, survey.bytes)) {
        survey.has_wrong_index = true;
        survey.fault_count = 0;
        survey.end = survey.bytes;
    } else {
        last.end = survey.end = survey.bytes;
        add_fault(&survey, last);
    }
    return survey;
}
