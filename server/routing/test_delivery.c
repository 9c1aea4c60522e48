#include "routing/test_delivery.h"
#include "base/memory.h"

struct verifier test_verifier_of(const struct endpoint *endpoint)
{
    const struct verifier *real = &endpoint->verifier;
    struct verifier verifier = *real;
    verifier.secrets = memory_resize(NULL, real->secret_count, sizeof(struct secret *));
    verifier.secret_count = 0;
    for (size_t i = 0; i < real->secret_count; i++) {
        struct secret *derived = secret_derive(real->sender, real->secrets[i], endpoint->name);
        if (derived)
            verifier.secrets[verifier.secret_count++] = derived;
    }
    return verifier;
}

void test_verifier_release(struct verifier *verifier)
{
    for (size_t i = 0; i < verifier->secret_count; i++)
        secret_free(verifier->secrets[i]);
    free(verifier->secrets);
}
