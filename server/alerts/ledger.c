#include "alerts/ledger.h"
#include "base/memory.h"
#include "base/text.h"
#include <inttypes.h>
#include <sys/param.h>

void ledger_release(struct ledger *ledger)
{
    for (enum problem_kind kind = 0; kind < ALERTED_KINDS; kind++) {
        struct ledger_entry *entry;
        for (size_t at = 0; (entry = index_next(&ledger->by_endpoint[kind], &at)); free(entry)) {
            free(entry->endpoint);
            free(entry->text);
        }
        index_release(&ledger->by_endpoint[kind]);
    }
}

struct ledger_entry *ledger_entry(struct ledger *ledger, enum problem_kind kind,
                                  const char *endpoint)
{
    struct ledger_entry *entry = index_get(&ledger->by_endpoint[kind], endpoint);
    if (!entry) {
        entry = memory_zeroed(sizeof *entry);
        *entry = (struct ledger_entry){
            .kind = kind, .endpoint = memory_copy_text(endpoint), .text = memory_copy_text("")};
        index_put(&ledger->by_endpoint[kind], entry->endpoint, entry);
    }
    return entry;
}

static void set_text(struct ledger_entry *entry, const char *text)
{
    free(entry->text);
    entry->text = memory_copy_text(text);
}

/* What is owed */

static enum news owed(const struct ledger_entry *entry)
{
    enum news news = 0;
    while (news < NEWS_NONE && !entry->state.owes[news])
        news++;
    return news;
}

static bool is_waiting_for_reminder(const struct ledger_entry *entry)
{
    return entry->state.is_open && owed(entry) == NEWS_NONE && !entry->is_being_sent;
}

/* Returns whether the state has changed. */
static bool note_open(struct entry_state *state, const struct problem *problem, int64_t now_ms)
{
    bool is_local = problem->is_local;
    if (state->is_open)
        return false;
    if (state->owes[NEWS_CLEARED]) { /* Nobody has heard that it was gone. */
        state->is_open = true;
        state->owes[NEWS_CLEARED] = false;
    } else if (!state->at_ms || now_ms - state->at_ms >= QUIET_MS) {
        *state = (struct entry_state){
            .is_open = true, .is_local = is_local, .owes[NEWS_OPEN] = true, .at_ms = now_ms};
    } else if (problem->kind == PROBLEM_FULL && !state->was_back) {
        /* However short it is, senders may get 503, and some never retry. */
        state->is_local = is_local;
        return state->was_back = true;
    }
    return state->is_open;
}

static bool note_gone(struct entry_state *state, int64_t now_ms)
{
    bool is_told_late = state->was_back && now_ms - state->at_ms >= QUIET_MS;
    if (!state->is_open && !is_told_late)
        return false;
    state->is_open = state->was_back = state->owes[NEWS_REMINDER] = false;
    state->owes[NEWS_OPEN] |= is_told_late;
    state->owes[NEWS_CLEARED] = true;
    state->at_ms = now_ms;
    return true;
}

/* Many problems of a kind are reminded of together, whenever each of them opened. */
static void note_reminders(struct ledger *ledger, const struct index *entries, int64_t now_ms)
{
    struct ledger_entry *entry;
    size_t waiting = 0;
    bool is_time = false;
    for (size_t at = 0; (entry = index_next(entries, &at));) {
        waiting += is_waiting_for_reminder(entry);
        is_time |=
            is_waiting_for_reminder(entry) && now_ms - entry->state.at_ms >= ledger->remind_ms;
    }
    for (size_t at = 0; is_time && (entry = index_next(entries, &at));) {
        if (is_waiting_for_reminder(entry) &&
            (waiting > MOST_APART || now_ms - entry->state.at_ms >= ledger->remind_ms)) {
            entry->state.owes[NEWS_REMINDER] = ledger->has_changed = true;
            entry->state.at_ms = now_ms;
        }
    }
}

static void note_entry(struct ledger *ledger, struct ledger_entry *entry,
                       const struct problems *problems, bool may_clear, int64_t now_ms)
{
    const struct problem *problem = problems_find(problems, entry->kind, entry->endpoint);
    struct entry_state *state = &entry->state;
    state->at_ms = MIN(state->at_ms, now_ms); /* The clock may have been set back. */
    if (!(ledger->kinds & 1U << entry->kind)) {
        ledger->has_changed |= state->at_ms != 0;
        *state = (struct entry_state){0};
    } else if (problem) {
        set_text(entry, problem->text);
        ledger->has_changed |= note_open(state, problem, now_ms);
    } else if (may_clear && (problems_are_complete(problems) || entry->kind == PROBLEM_DAMAGED)) {
        ledger->has_changed |= note_gone(state, now_ms);
    }
}

void ledger_note(struct ledger *ledger, const struct problems *problems, bool may_clear,
                 int64_t now_ms)
{
    for (enum problem_kind kind = 0; kind < ALERTED_KINDS; kind++) {
        const struct problem *problem;
        for (size_t at = 0; (problem = index_next(&problems->by_endpoint[kind], &at));)
            ledger_entry(ledger, kind, problem->endpoint);
        struct ledger_entry *entry;
        for (size_t at = 0; (entry = index_next(&ledger->by_endpoint[kind], &at));)
            if (!entry->is_being_sent)
                note_entry(ledger, entry, problems, may_clear, now_ms);
        for (enum news news = 0; news < NEWS_NONE; news++) /* for a clock that was set back */
            ledger->rested_ms[kind][news] =
                MIN(ledger->rested_ms[kind][news], now_ms + (int64_t)BURST * SPACING_MS);
        if (ledger->remind_ms)
            note_reminders(ledger, &ledger->by_endpoint[kind], now_ms);
    }
}

void ledger_heed(struct ledger *ledger, struct ledger_entry *entry, bool is_open, int64_t told_ms,
                 int64_t now_ms)
{
    struct entry_state *state = &entry->state;
    enum news news = owed(entry);
    if (state->is_local || news == NEWS_NONE)
        return;
    bool is_recent = !ledger->remind_ms || now_ms - told_ms < ledger->remind_ms;
    if (is_open && news != NEWS_CLEARED && is_recent) {
        state->owes[news] = false;
        state->at_ms = state->is_open ? told_ms : state->at_ms;
    } else if (!is_open && (news == NEWS_CLEARED || state->at_ms - told_ms < QUIET_MS)) {
        *state = (struct entry_state){.at_ms = told_ms};
    }
    ledger->has_changed |= owed(entry) != news;
}

/* What is sent next */

/* Reminders come as often as the operator has asked for them. */
static int64_t allowance(const struct ledger *ledger, enum problem_kind kind, enum news news,
                         int64_t now_ms)
{
    if (news == NEWS_NONE || news == NEWS_REMINDER)
        return news == NEWS_NONE ? 0 : BURST;
    int64_t ahead_ms = MAX(ledger->rested_ms[kind][news] - now_ms, 0);
    return BURST - (ahead_ms + SPACING_MS - 1) / SPACING_MS;
}

/* One that has just failed goes last, so that an alert which the hook refuses holds up no other. */
static struct ledger_entry *first_due(const struct ledger *ledger, int64_t now_ms)
{
    struct ledger_entry *first = NULL, *entry;
    for (enum problem_kind kind = 0; kind < ALERTED_KINDS; kind++)
        for (size_t at = 0; (entry = index_next(&ledger->by_endpoint[kind], &at));)
            if (allowance(ledger, kind, owed(entry), now_ms) > 0 &&
                (!first || entry->failed_ms < first->failed_ms))
                first = entry;
    return first;
}

bool ledger_is_due(const struct ledger *ledger, int64_t now_ms)
{
    return first_due(ledger, now_ms) != NULL;
}

static int by_endpoint(const void *a, const void *b)
{
    return strcmp((*(struct ledger_entry *const *)a)->endpoint,
                  (*(struct ledger_entry *const *)b)->endpoint);
}

bool ledger_take(struct ledger *ledger, int64_t now_ms, struct notice *notice)
{
    struct ledger_entry *first = first_due(ledger, now_ms), *entry;
    if (!first)
        return false;
    const struct index *entries = &ledger->by_endpoint[first->kind];
    *notice = (struct notice){
        .news = owed(first),
        .entries = memory_resize(NULL, entries->count, sizeof(struct ledger_entry *))};
    for (size_t at = 0; (entry = index_next(entries, &at));)
        if (owed(entry) == notice->news)
            notice->entries[notice->count++] = entry;
    if ((int64_t)notice->count <=
        MIN(allowance(ledger, first->kind, notice->news, now_ms), MOST_APART)) {
        notice->entries[0] = first;
        notice->count = 1;
    }
    qsort(notice->entries, notice->count, sizeof(struct ledger_entry *), by_endpoint);
    for (size_t i = 0; i < notice->count; i++)
        notice->entries[i]->is_being_sent = true;
    return true;
}

void ledger_settle(struct ledger *ledger, struct notice *notice, bool was_sent, int64_t now_ms)
{
    int64_t *rested_ms = &ledger->rested_ms[notice->entries[0]->kind][notice->news];
    if (was_sent)
        *rested_ms = MAX(*rested_ms, now_ms) + SPACING_MS;
    for (size_t i = 0; i < notice->count; i++) {
        struct ledger_entry *entry = notice->entries[i];
        entry->is_being_sent = false;
        entry->failed_ms = was_sent ? 0 : now_ms;
        entry->state.owes[notice->news] = !was_sent;
        if (was_sent && entry->state.is_open)
            entry->state.at_ms = now_ms;
    }
    ledger->has_changed |= was_sent;
    free(notice->entries);
    *notice = (struct notice){0};
}

/* As text: a line for each entry, which docs/internals/alerts.md describes. */

void ledger_write(const struct ledger *ledger, int64_t now_ms, struct buffer *out)
{
    const struct ledger_entry *entry;
    for (enum problem_kind kind = 0; kind < ALERTED_KINDS; kind++) {
        for (size_t at = 0; (entry = index_next(&ledger->by_endpoint[kind], &at));) {
            const struct entry_state *state = &entry->state;
            if (!state->is_open && !state->was_back && owed(entry) == NEWS_NONE &&
                now_ms - state->at_ms >= QUIET_MS)
                continue;
            buffer_format(out, "%s\t%s\t%" PRId64 "\t%s%s%s%s%s%s\t", problem_names[kind],
                          entry->endpoint, state->at_ms, state->is_open ? "o" : "",
                          state->is_local ? "l" : "", state->was_back ? "b" : "",
                          state->owes[NEWS_OPEN] ? "O" : "", state->owes[NEWS_REMINDER] ? "R" : "",
                          state->owes[NEWS_CLEARED] ? "C" : "");
            bool needs_text = state->owes[NEWS_OPEN] || state->was_back;
            text_add_visible(out, slice_of(needs_text ? entry->text : ""), "");
            buffer_add_text(out, "\n");
        }
    }
}

void ledger_read(struct ledger *ledger, struct slice text)
{
    while (text.bytes) {
        char *line = memory_copy_slice(slice_take_until(&text, '\n')), *rest = line;
        enum problem_kind kind = problem_kind_named(slice_of(strsep(&rest, "\t")));
        const char *endpoint = strsep(&rest, "\t"), *time = strsep(&rest, "\t");
        const char *marks = strsep(&rest, "\t");
        if (rest && kind < ALERTED_KINDS) {
            struct ledger_entry *entry = ledger_entry(ledger, kind, endpoint);
            entry->state = (struct entry_state){
                .is_open = strchr(marks, 'o'),
                .is_local = strchr(marks, 'l'),
                .was_back = strchr(marks, 'b'),
                .owes = {strchr(marks, 'O'), strchr(marks, 'R'), strchr(marks, 'C')},
                .at_ms = MAX(strtoll(time, NULL, 10), 0)};
            set_text(entry, rest);
        }
        free(line);
    }
}
