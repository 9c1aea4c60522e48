#include "redis/protocol/command.h"
#include "redis/protocol/scripts.h"
#include <openssl/evp.h>

static void open_argument(struct command *command, size_t bytes)
{
    command->count++;
    buffer_add_text(&command->arguments, "$");
    buffer_add_number(&command->arguments, (int64_t)bytes);
    buffer_add_text(&command->arguments, "\r\n");
}

static void add_parts(struct command *command, const struct slice *parts, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += parts[i].bytes;
    open_argument(command, bytes);
    for (size_t i = 0; i < count; i++)
        buffer_add_slice(&command->arguments, parts[i]);
    buffer_add_text(&command->arguments, "\r\n");
}

void command_add(struct command *command, struct slice argument)
{
    add_parts(command, &argument, 1);
}

void command_add_text(struct command *command, const char *argument)
{
    command_add(command, slice_of(argument));
}

void command_add_number(struct command *command, int64_t argument)
{
    char digits[NUMBER_BYTES];
    command_add(command, number_text(argument, digits));
}

void command_add_joined(struct command *command, struct slice first, struct slice second)
{
    add_parts(command, (struct slice[]){first, second}, 2);
}

void command_add_all(struct command *command, const struct command *more)
{
    buffer_add_slice(&command->arguments, buffer_slice(&more->arguments));
    command->count += more->count;
}

void command_add_record(struct command *command, const struct record *record, bool is_body_separate)
{
    open_argument(command, record_head_bytes(record) + (is_body_separate ? 0 : record->body.bytes));
    record_add_marked_head(&command->arguments, record, is_body_separate);
    if (!is_body_separate)
        buffer_add_slice(&command->arguments, record->body);
    buffer_add_text(&command->arguments, "\r\n");
}

static void add_key(struct command *command, const char *prefix, struct slice endpoint,
                    const char *name, struct slice suffix)
{
    struct slice colon = {":", suffix.bytes ? 1 : 0};
    add_parts(command,
              (struct slice[]){slice_of(prefix), slice_of(":{"), endpoint, slice_of("}:"),
                               slice_of(name), colon, suffix},
              7);
}

void command_add_key(struct command *command, const char *prefix, struct slice endpoint,
                     const char *name, int64_t token)
{
    char digits[NUMBER_BYTES];
    add_key(command, prefix, endpoint, name, token ? number_text(token, digits) : slice_of(""));
}

void command_add_digest_key(struct command *command, const char *prefix, struct slice endpoint,
                            const char *kind, const struct digest *digest)
{
    unsigned char text[DIGEST_CHARACTERS + 3];
    EVP_EncodeBlock(text, digest->bytes, DIGEST_BYTES);
    add_key(command, prefix, endpoint, kind, (struct slice){(char *)text, DIGEST_CHARACTERS});
}

struct command command_of_words(const char *const *words)
{
    struct command command = {0};
    for (; *words; words++)
        command_add_text(&command, *words);
    return command;
}

struct command command_on_key(const char *verb, const char *prefix, struct slice endpoint,
                              const char *name, int64_t token)
{
    struct command command = command_of(verb);
    command_add_key(&command, prefix, endpoint, name, token);
    return command;
}

struct command command_script(const char *name, const char *prefix, struct slice endpoint)
{
    struct command command = command_of("EVALSHA", scripts_named(name)->sha1, "2");
    command_add_key(&command, prefix, endpoint, "", 0);
    command_add_joined(&command, slice_of(prefix), slice_of(":"));
    return command;
}
