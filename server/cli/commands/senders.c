#include "base/memory.h"
#include "cli/common/cli.h"
#include "cli/common/output.h"
#include "cli/common/table.h"

static const char *setting_of(const struct sender *sender, const char *name, const char *otherwise)
{
    const struct sender_setting *setting;
    for (size_t i = 0; (setting = sender_setting(sender, i)); i++)
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    return otherwise;
}

static void print_json(const struct sender *sender)
{
    cJSON *object = memory_checked(cJSON_CreateObject());
    text_add_member(object, "name", slice_of(sender_name(sender)));
    cJSON_AddBoolToObject(object, "builtin", sender_is_builtin(sender));
    const struct sender_setting *setting;
    struct buffer handshakes = {0};
    for (size_t i = 0; (setting = sender_setting(sender, i)); i++)
        if (sender_setting_repeats(setting->name))
            buffer_format(&handshakes, "%s%s", handshakes.bytes ? "\n" : "", setting->value);
        else
            text_add_member(object, setting->name, slice_of(setting->value));
    if (handshakes.bytes)
        text_add_member(object, "handshake", buffer_slice(&handshakes));
    buffer_release(&handshakes);
    output_json(object);
}

static void print_section(const struct sender *sender)
{
    const struct sender_setting *setting;
    size_t width = 0;
    for (size_t i = 0; (setting = sender_setting(sender, i)); i++)
        width = strlen(setting->name) > width ? strlen(setting->name) : width;
    if (sender_is_builtin(sender))
        output_line("# To change this, copy it into receiver.conf under a name of your own.");
    output_line("[sender %s]", sender_name(sender));
    for (size_t i = 0; (setting = sender_setting(sender, i)); i++) {
        /* Without quotes, such a value would lose its outer spaces or turn into a comment. */
        struct slice value = slice_of(setting->value);
        const char *quote =
            slice_trim(value).bytes < value.bytes || strpbrk(value.data, "#;") ? "\"" : "";
        output_line("%-*s = %s%s%s", (int)width, setting->name, quote, value.data, quote);
    }
}

struct listing {
    const char *name; /* of the one that is wanted, or NULL for all */
    bool as_json;
    struct table *table;
    bool found;
};

static void show(struct listing *listing, const struct sender *sender)
{
    if (listing->name && (listing->found || strcasecmp(listing->name, sender_name(sender)) != 0))
        return;
    listing->found = true;
    if (listing->as_json) {
        print_json(sender);
    } else if (listing->name) {
        print_section(sender);
    } else {
        table_add_text(listing->table, sender_name(sender));
        table_add_text(listing->table, setting_of(sender, "signature_header", ""));
        table_add_text(listing->table, sender_has_timestamp(sender) ? "yes" : "no");
        table_add_text(listing->table, setting_of(sender, "id", "sha256"));
    }
}

static enum exit_code run(const struct invocation *invocation)
{
    /* The built-in senders matter most before there is a configuration, or while it is broken. */
    struct buffer faults = {0};
    const struct config *config = config_load(cli_option(invocation, "config"), 0, &faults);
    struct listing listing = {
        .name = cli_operand(invocation, 0),
        .as_json = cli_option(invocation, "json") != NULL,
        .table = table_of("SENDER", "SIGNATURE HEADER", "TIMESTAMP", "DEDUPLICATED ON"),
    };
    for (size_t i = 0; config && i < config->sender_count; i++)
        if (!sender_is_builtin(config->senders[i]))
            show(&listing, config->senders[i]);
    for (size_t i = 0; sender_builtin_name(i); i++) {
        struct sender *sender = sender_new_builtin(sender_builtin_name(i));
        show(&listing, sender);
        sender_free(sender);
    }
    table_free(listing.table);
    if (!config && (!listing.found || (!listing.name && cli_option(invocation, "config"))))
        output_note("Only the built-in senders are known, since the configuration did not load: "
                    "%.*s",
                    (int)strcspn(buffer_slice(&faults).data, "\n"), buffer_slice(&faults).data);
    buffer_release(&faults);
    config_release(config);
    if (!listing.found)
        return cli_fail(EXIT_USAGE, "no sender \"%s\"; `webhook-receiver senders` lists them",
                        listing.name);
    return EXIT_OK;
}

const struct cli_command cli_senders = {
    .name = "senders",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "List the senders, or print one as a [sender] section to copy",
    .options = (const struct cli_option[]){{"json", 0, NULL, "print one object per sender"}, {0}},
    .run = run,
};
