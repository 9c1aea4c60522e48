/* command.h: one Redis command, built argument by argument. Sending it releases it. */
#ifndef REDIS_PROTOCOL_COMMAND_H
#define REDIS_PROTOCOL_COMMAND_H
#include "event/record.h"

#define DIGEST_CHARACTERS 22 /* of a digest in a key: base64 without its padding */

struct command {
    struct buffer arguments; /* as they go on the wire */
    size_t count;
};

/* Starts a command from fixed words: command_of("CONFIG", "GET", "appendfsync"). */
#define command_of(...) command_of_words((const char *const[]){__VA_ARGS__, NULL})
struct command command_of_words(const char *const *words);

/* Starts a command whose first argument is the key that command_add_key describes. */
struct command command_on_key(const char *verb, const char *prefix, struct slice endpoint,
                              const char *name, int64_t token);
/* Starts a call of NAME.lua on one endpoint's keys. What is added becomes ARGV. */
struct command command_script(const char *name, const char *prefix, struct slice endpoint);

void command_add(struct command *command, struct slice argument);
void command_add_text(struct command *command, const char *argument);
void command_add_number(struct command *command, int64_t argument);
void command_add_joined(struct command *command, struct slice first, struct slice second);
void command_add_all(struct command *command, const struct command *more);
/* Adds a record as the events hash holds it. */
void command_add_record(struct command *command, const struct record *record,
                        bool is_body_separate);

/* Adds the key PREFIX:{ENDPOINT}:NAME, or with a token other than 0, ...:NAME:TOKEN. */
void command_add_key(struct command *command, const char *prefix, struct slice endpoint,
                     const char *name, int64_t token);
/* Adds the key that remembers a digest. kind is "id" or "guard". */
void command_add_digest_key(struct command *command, const char *prefix, struct slice endpoint,
                            const char *kind, const struct digest *digest);
#endif
