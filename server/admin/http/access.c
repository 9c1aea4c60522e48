#include "admin/http/access.h"
#include "handlers/formats/sha256.h"
#include <openssl/crypto.h>

static bool has_token(const struct exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *value = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!value || strncasecmp(value, scheme, strlen(scheme)) != 0)
        return false;
    struct slice given = slice_trim(slice_of(value + strlen(scheme)));
    struct slice expected = slice_of(exchange->config->admin_token);
    /* Digests are of one length, so not even the token's length shows in the time taken. */
    struct sha256 ours = sha256_of(&expected, 1), theirs = sha256_of(&given, 1);
    return CRYPTO_memcmp(&ours, &theirs, sizeof ours) == 0;
}

/* No browser adds our token by itself, but a proxy with its own sign-in may. Another site's page
 * cannot set a header without a preflight, which we never grant. Host is not compared: proxies
 * change it. */
static bool is_from_another_site(const struct exchange *exchange)
{
    const char *site = exchange_header(exchange, "Sec-Fetch-Site");
    if (site)
        return strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
    return exchange_header(exchange, "Origin") && !exchange_header(exchange, "X-Requested-With");
}

bool access_allows(struct exchange *exchange)
{
    if (is_from_another_site(exchange))
        return exchange_fail(exchange, MHD_HTTP_FORBIDDEN, "another site may not use this API");
    if (has_token(exchange))
        return true;
    exchange->header_name = MHD_HTTP_HEADER_WWW_AUTHENTICATE;
    exchange->header_value = "Bearer";
    return exchange_fail(exchange, MHD_HTTP_UNAUTHORIZED,
                         "send the admin token as 'Authorization: Bearer TOKEN'");
}
