/* aof.h: the little that we do to the append-only file of a private Redis 7. Both calls block. */
#ifndef REDIS_PRIVATE_AOF_H
#define REDIS_PRIVATE_AOF_H

/* Only a restart reads it, yet the kernel would cache every byte: a second copy of each event, in
 * pages that it must first find and that count against a container's limit. */
void aof_drop_cache(const char *redis_folder);

/* A power cut can leave the file longer than what reached the disk. Redis starts on one that ends
 * inside a command, but not on one that ends in zeros. Only while no server runs. */
void aof_trim_zeros(const char *redis_folder);
#endif
