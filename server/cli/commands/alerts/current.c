#include "cli/commands/alerts/current.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/damage.h"
#include "os/state_dir.h"
#include "problems/diagnosis.h"
#include "problems/survey.h"
#include "service/control.h"

static struct problems work_out(struct cli_session *session, bool must_clear)
{
    struct facts facts;
    facts_start(&facts, session->config, clock_wall_ms());
    facts.is_stopped = true;
    facts.cleared_ms = must_clear ? facts.now_ms : 0;
    if (must_clear)
        damage_clear(session->config->state_dir, &facts.unread);
    survey_disk(&facts);
    if (session->client)
        survey_store(session->client, &facts);
    else
        facts.unread = session->err;
    struct problems problems = diagnose(&facts, &(struct problems){0});
    facts_release(&facts);
    return problems;
}

struct problems current_problems(struct cli_session *session, bool must_clear)
{
    const char *state_dir = session->config->state_dir;
    if (!state_dir_is_served(state_dir))
        return work_out(session, must_clear);

    struct problems problems = {0};
    struct buffer answer = {0};
    struct error err = {"its answer cannot be read"};
    if (control_problems(state_dir, must_clear, &answer, &err) < 0 ||
        !problems_read_json(&problems, buffer_slice(&answer))) {
        problems.unknown = err;
        problems_add(&problems, PROBLEM_STOPPED, "",
                     memory_format("The receiver on %s may be frozen (%s). See its log, and "
                                   "restart it.",
                                   state_dir, err.message));
    }
    buffer_release(&answer);
    return problems;
}
