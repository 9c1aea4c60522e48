/* sample_bodies.h: the templates of the samples. */
#ifndef HANDLERS_SAMPLE_SAMPLE_BODIES_H
#define HANDLERS_SAMPLE_SAMPLE_BODIES_H

/* In a template, ' stands for ", and these words for values:
 *     $id, $type            the event's; $object and $action are the type's halves at its last dot
 *     $hex, $uuid, $number  random
 *     $time, $seconds, $ms  now
 * A sender's first row also serves the types that have none. */
struct sample_body {
    const char *senders; /* a pattern; NULL ends the table */
    const char *type;
    const char *id, *body; /* templates */
};

extern const struct sample_body sample_bodies[];
#endif
