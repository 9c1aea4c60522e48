/* holder.h: whose room a rejection takes. A holder is one client's rejections of about one size. */
#ifndef REJECTED_HOLDER_H
#define REJECTED_HOLDER_H
#include <stdbool.h>
#include <stdint.h>

struct holder {
    uint64_t client; /* a hash that nobody outside this process can foresee */
    unsigned size_class;
    bool is_known; /* its address has sent an authentic delivery */
};
#endif
