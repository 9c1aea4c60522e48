/* ledger.h: what the operator has been told, and what is still owed. No I/O and no clock. */
#ifndef ALERTS_LEDGER_H
#define ALERTS_LEDGER_H
#include "base/buffer.h"
#include "problems/problem.h"

enum {
    QUIET_MS = 60 * 60 * 1000, /* after a clearing, before the problem is told again */
    MOST_APART = 5,            /* more alerts of a kind than this, due at once, become one */
    BURST = 10,                /* alerts of a kind, after which one is earned in each SPACING_MS */
    SPACING_MS = 10 * 60 * 1000,
};

enum news {
    NEWS_OPEN,
    NEWS_REMINDER,
    NEWS_CLEARED,
    NEWS_NONE,
};

struct entry_state {
    bool is_open, is_local;
    bool was_back;        /* in the quiet time, and is to be told even if it goes again */
    bool owes[NEWS_NONE]; /* in the order in which they are sent */
    int64_t at_ms;        /* when it opened, was last due a reminder, or cleared; 0 for never */
};

struct ledger_entry {
    enum problem_kind kind;
    char *endpoint, *text;
    struct entry_state state;
    int64_t failed_ms; /* when its alert last failed */
    bool is_being_sent;
};

/* Starts zeroed, but for the settings. */
struct ledger {
    unsigned kinds;    /* a bit for each that is to be told */
    int64_t remind_ms; /* 0 for never */
    struct index by_endpoint[ALERTED_KINDS];
    int64_t rested_ms[ALERTED_KINDS][NEWS_NONE]; /* when a whole burst is allowed again */
    bool has_changed;                            /* the owner resets it when it saves */
};

/* One alert: the same news of one or more entries of a kind. */
struct notice {
    enum news news;
    struct ledger_entry **entries;
    size_t count;
};

void ledger_release(struct ledger *ledger);
struct ledger_entry *ledger_entry(struct ledger *ledger, enum problem_kind kind,
                                  const char *endpoint); /* adds it if need be */

/* Compares the problems with what has been told. Without may_clear, none counts as gone. */
void ledger_note(struct ledger *ledger, const struct problems *problems, bool may_clear,
                 int64_t now_ms);
/* Takes in what another receiver last told of that entry, so that we do not repeat it. */
void ledger_heed(struct ledger *ledger, struct ledger_entry *entry, bool is_open, int64_t told_ms,
                 int64_t now_ms);

bool ledger_is_due(const struct ledger *ledger, int64_t now_ms);
/* Returns false if nothing is due. Otherwise ledger_settle must follow, and releases the notice. */
bool ledger_take(struct ledger *ledger, int64_t now_ms, struct notice *notice);
void ledger_settle(struct ledger *ledger, struct notice *notice, bool was_sent, int64_t now_ms);

void ledger_write(const struct ledger *ledger, int64_t now_ms, struct buffer *out);
void ledger_read(struct ledger *ledger, struct slice text); /* skips what it cannot read */
#endif
