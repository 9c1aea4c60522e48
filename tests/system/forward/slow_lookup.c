/* Preloaded, it answers for names under .test, so that no name server is asked. A lookup of
 * slow.test makes the file "asked", and takes until there is a file "answer". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (name && strcmp(name, "slow.test") == 0) {
        close(open("asked", O_WRONLY | O_CREAT, 0600));
        while (access("answer", F_OK) < 0)
            usleep(10000);
        name = "127.0.0.1";
    }
    return name && strstr(name, ".test") ? EAI_NONAME : real(name, service, hints, found);
}
