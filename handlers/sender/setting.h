/* setting.h: what a description is made from. */
#ifndef HANDLERS_SENDER_SETTING_H
#define HANDLERS_SENDER_SETTING_H

/* One line of a [sender NAME] section. The built-in senders are lists of these too. */
struct sender_setting {
    const char *name;
    const char *value;
};

/* Told of each fault. setting is the name of the one concerned, or NULL for the whole. */
typedef void sender_fault_fn(void *context, const char *setting, const char *message);

enum algorithm {
    ALGORITHM_SHA256,
    ALGORITHM_SHA1,
    ALGORITHM_SHA512,
    HMAC_ALGORITHMS,
    ALGORITHM_ED25519 = HMAC_ALGORITHMS,
    ALGORITHM_ECDSA_P256,
    ALGORITHM_TOKEN,
    ALGORITHMS,
};

/* How a sender wants to be answered. */
enum reply_style {
    REPLY_STYLE_TEXT,
    REPLY_STYLE_EMPTY,        /* a 200 has no body */
    REPLY_STYLE_NO_CONTENT,   /* 204 takes the place of 200 */
    REPLY_STYLE_ALWAYS_EMPTY, /* a refusal has no body either */
};
#endif
