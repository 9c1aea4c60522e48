#include "base/memory.h"
#include "cli/common/cli.h"
#include "cli/common/output.h"
#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LISTED = 12 /* endpoints, or warnings, without --all */
};

static void describe(const struct endpoint *endpoint, struct buffer *out)
{
    const struct verifier *verifier = &endpoint->verifier;
    buffer_format(out, "  %s: ", endpoint->name);
    if (endpoint->from)
        buffer_format(out, "from %s", endpoint->from->name);
    else
        buffer_format(out, "%s on %s", sender_name(verifier->sender), endpoint->path);
    if (!endpoint_is_on(endpoint))
        buffer_add_text(out, ", off until it has a secret");
    else if (!endpoint->from)
        buffer_format(out, ", %zu secret%s", verifier->secret_count,
                      output_plural((int64_t)verifier->secret_count));
    buffer_add_text(out, "\n");
}

static void add_doubts(const struct endpoint *endpoint, const char *start, struct buffer *out)
{
    const struct verifier *verifier = &endpoint->verifier;
    for (size_t i = 0; i < verifier->secret_count; i++) {
        const char *usual = secret_doubt(verifier->sender, verifier->secrets[i]);
        if (usual)
            buffer_format(out, "%swarning: secret %zu is not in the usual form: %s\n", start, i + 1,
                          usual);
    }
    if (sender_doubt(verifier->sender))
        buffer_format(out, "%swarning: sender %s: %s\n", start, sender_name(verifier->sender),
                      sender_doubt(verifier->sender));
    if (sender_needs_verify_token(verifier->sender) && !verifier->verify_token)
        buffer_format(
            out, "%swarning: with no verify_token, the sender's test of the address is refused\n",
            start);
}

static void print_first(const struct buffer *text, size_t most)
{
    size_t count = 0;
    for (struct slice lines = buffer_slice(text); lines.bytes; count++) {
        struct slice line = slice_take_until(&lines, '\n');
        if (count < most)
            output_line("%.*s", (int)line.bytes, line.data);
    }
    if (count > most)
        output_line("  and %zu more such lines; --all shows them", count - most);
}

static void list_endpoints(const struct config *config)
{
    struct buffer lines = {0};
    for (size_t i = 0; i < config->endpoint_count; i++) {
        describe(&config->endpoints[i], &lines);
        if (!config->endpoints[i].from)
            add_doubts(&config->endpoints[i], "    ", &lines);
    }
    print_first(&lines, SIZE_MAX);
    buffer_release(&lines);
}

/* Names only the endpoints that need attention. */
static void sum_up_endpoints(const struct config *config)
{
    struct buffer off = {0}, doubts = {0};
    size_t on_count = 0;
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        on_count += endpoint_is_on(endpoint);
        if (endpoint->from)
            continue;
        if (!endpoint_is_on(endpoint))
            describe(endpoint, &off);
        char *start = memory_format("  %s: ", endpoint->name);
        add_doubts(endpoint, start, &doubts);
        free(start);
    }
    output_line("  %zu endpoints, of which %zu are on; --all lists them", config->endpoint_count,
                on_count);
    print_first(&off, MOST_LISTED);
    print_first(&doubts, MOST_LISTED);
    buffer_release(&off);
    buffer_release(&doubts);
}

/* The service runs as the owner of state_dir or, before its first start, of the folder above. */
static struct stat nearest_folder(const char *state_dir)
{
    struct stat folder = {0};
    char *copy = memory_copy_text(state_dir), *path = copy;
    while (stat(path, &folder) < 0 && strcmp(path, "/") != 0)
        path = dirname(path);
    free(copy);
    return folder;
}

/* Root can read everything, so it loads the file once more, and from then on stays that user. */
static enum exit_code check_as_service(const struct config *config)
{
    struct stat folder = nearest_folder(config->state_dir);
    if (geteuid() != 0 || folder.st_uid == 0)
        return EXIT_OK;
    const struct passwd *user = getpwuid(folder.st_uid);
    gid_t group = user ? user->pw_gid : folder.st_gid;
    char *name = user ? memory_copy_text(user->pw_name) : memory_format("%u", folder.st_uid);
    enum exit_code code = EXIT_OK;
    struct buffer faults = {0};
    if ((user ? initgroups(name, group) : setgroups(0, NULL)) < 0 || setgid(group) < 0 ||
        setuid(folder.st_uid) < 0)
        output_note("warning: cannot become user %s, to check what the service can read: %s", name,
                    strerror(errno));
    else
        config_release(config_load(config->file, CONFIG_NEEDS_ALL, &faults));
    if (faults.bytes) {
        fputs(faults.data, stderr);
        code = cli_fail(EXIT_USAGE,
                        "root can use these files, but user %s cannot, who owns the place of "
                        "state_dir and so runs the service; change their owner or mode",
                        name);
    }
    buffer_release(&faults);
    free(name);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    const struct config *config = cli_config(invocation, CONFIG_NEEDS_ALL);
    enum exit_code code = config ? check_as_service(config) : EXIT_USAGE;
    if (code == EXIT_OK) {
        size_t most = cli_option(invocation, "all") ? SIZE_MAX : MOST_LISTED;
        output_line("%s is ok", config->file);
        if (config->endpoint_count <= most)
            list_endpoints(config);
        else
            sum_up_endpoints(config);
        print_first(&config->warnings, most);
    }
    config_release(config);
    return code;
}

const struct cli_command cli_check = {
    .name = "check",
    .summary = "Check the configuration, its secrets and its hooks",
    .details = "Reports every fault as FILE:LINE and exits 2. It changes nothing, runs no hook,\n"
               "and does not connect to Redis. Run as root, it also checks that the owner of\n"
               "state_dir can read the files.",
    .options =
        (const struct cli_option[]){
            {"all", 0, NULL, "list every endpoint and warning, however many there are"},
            {0},
        },
    .run = run,
};
