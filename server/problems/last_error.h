/* last_error.h: as much of an attempt's error as is sure to hold nothing from a request. */
#ifndef PROBLEMS_LAST_ERROR_H
#define PROBLEMS_LAST_ERROR_H
#include "base/error.h"
#include "config/types/endpoint.h"

/* A space and a sentence, or nothing. Both arguments may be NULL. */
struct error last_error_sentence(const struct endpoint *endpoint, const char *detail);
#endif
