/* aof_survey.h: compares one append-only file with its index, and says which parts cannot be
 * trusted. It changes nothing. */
#ifndef REDIS_AOF_AOF_SURVEY_H
#define REDIS_AOF_AOF_SURVEY_H
#include "redis/aof/aof_index.h"

struct aof_fault {
    off_t start, end;
    size_t transactions; /* 0 where the index does not know them */
    int64_t indexed_ms;  /* of the last of them */
};

struct aof_survey {
    struct aof_fault *faults; /* in the file's order; the caller frees them */
    size_t fault_count;
    /* What lies from end to bytes is a tail such as a crash leaves: a write's start, or zeros. */
    off_t end, bytes;
    off_t missing_bytes; /* the index knows this many beyond end */
    bool ends_in_zeros;
    bool has_wrong_index; /* the file is well-formed, and has replaced the one that was indexed */
};

struct aof_survey aof_survey(struct aof_reader *reader, const struct aof_index *index);
/* Counts the tail as a fault, for when no crash can explain it. */
void aof_survey_blame_tail(struct aof_survey *survey, const struct aof_index *index);
#endif
