#include "handlers/explain/mistakes.h"
#include "base/memory.h"
#include "handlers/explain/restyle.h"
#include "handlers/formats/compression.h"
#include "handlers/sender/description.h"
#include "handlers/signature.h"
#include "handlers/token.h"
#include <openssl/crypto.h>

enum {
    /* Anyone can send the request to be explained, and each style writes it out again. */
    RESTYLE_MAX_BYTES = 1 << 20,
};

static bool key_signs(const struct sender *sender, struct slice key,
                      const struct diagnosis *diagnosis)
{
    const char *ignored;
    struct secret *secret = secret_new(sender, key, &ignored);
    struct verifier verifier = {.sender = sender,
                                .secrets = &secret,
                                .secret_count = 1,
                                .public_url = diagnosis->verifier->public_url};
    bool signs = secret && signature_holds(&verifier, diagnosis->request);
    secret_free(secret);
    return signs;
}

/* Does it hold under that description, with the text of one of owner's secrets? */
static bool signs(const struct sender *sender, const struct verifier *owner,
                  const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < owner->secret_count; i++)
        if (key_signs(sender, secret_text(owner->secrets[i]), diagnosis))
            return true;
    return false;
}

static bool other_secret(const struct diagnosis *diagnosis, struct buffer *out)
{
    for (size_t i = 0; i < diagnosis->other_count; i++) {
        const struct named_verifier *other = &diagnosis->others[i];
        if (signs(diagnosis->verifier->sender, other->verifier, diagnosis)) {
            buffer_format(out, "It is signed with the secret of endpoint %s. ", other->endpoint);
        } else if (signature_holds(other->verifier, diagnosis->request)) {
            buffer_format(out, "It is signed with the secret of endpoint %s, in the %s format. ",
                          other->endpoint, sender_name(other->verifier->sender));
        } else {
            continue;
        }
        buffer_add_text(out, "Give the sender that endpoint's address, or swap the secrets.");
        return true;
    }
    return false;
}

static bool other_format(const struct diagnosis *diagnosis, struct buffer *out)
{
    struct buffer names = {0};
    for (size_t i = 0; sender_builtin_name(i); i++) {
        struct sender *sender = sender_new_builtin(sender_builtin_name(i));
        if (signs(sender, diagnosis->verifier, diagnosis))
            buffer_format(&names, "%s%s", names.bytes ? " or " : "", sender_name(sender));
        sender_free(sender);
    }
    for (size_t i = 0; i < diagnosis->other_count && !names.bytes; i++)
        if (signs(diagnosis->others[i].verifier->sender, diagnosis->verifier, diagnosis))
            buffer_add_text(&names, sender_name(diagnosis->others[i].verifier->sender));
    if (!names.bytes)
        return false;
    buffer_format(out,
                  "The secret is right, but the request is in another sender's format. Set this "
                  "endpoint's sender to %s.",
                  names.data);
    buffer_release(&names);
    return true;
}

/* A change to the two ends of a secret or a body. */
struct edit {
    const char *drop_before, *add_before, *drop_after, *add_after;
    const char *story;
};

static bool edit_apply(const struct edit *edit, struct slice text, struct buffer *out)
{
    if (edit->drop_before && !slice_take_prefix(&text, edit->drop_before))
        return false;
    if (edit->drop_after) {
        size_t bytes = strlen(edit->drop_after);
        if (text.bytes < bytes ||
            !slice_is((struct slice){text.data + text.bytes - bytes, bytes}, edit->drop_after))
            return false;
        text.bytes -= bytes;
    }
    buffer_clear(out);
    buffer_add_text(out, edit->add_before ? edit->add_before : "");
    buffer_add_slice(out, text);
    buffer_add_text(out, edit->add_after ? edit->add_after : "");
    return true;
}

#define THEIRS(what) "The sender's copy of the secret has " what ". Enter it there again without."
#define OURS(what) "Our copy of the secret has " what ", and the sender's does not. Remove that."

static const struct edit secret_edits[] = {
    {.add_after = "\n", .story = THEIRS("a line end (newline) after it")},
    {.add_after = "\r\n", .story = THEIRS("a line end (CRLF newline) after it")},
    {.add_after = "\r", .story = THEIRS("a line end (carriage return) after it")},
    {.add_after = " ", .story = THEIRS("a space after it")},
    {.add_after = "\t", .story = THEIRS("white space (a tab) after it")},
    {.add_before = " ", .story = THEIRS("a space before it")},
    {.add_before = " ", .add_after = " ", .story = THEIRS("a space on both sides")},
    {.add_before = "\"", .add_after = "\"", .story = THEIRS("quotes around it")},
    {.drop_before = "\"", .drop_after = "\"", .story = OURS("quotes around it")},
    {.drop_before = "'", .drop_after = "'", .story = OURS("quotes around it")},
    {.drop_after = "\\n", .story = OURS("a line end written as \\n after it")},
    {.drop_before = "whsec_", .story = OURS("the prefix whsec_")},
    {.add_before = "whsec_",
     .story = "Our copy of the secret lacks its prefix whsec_, which is part of it. Put it back."},
};

static const char *edited_secret(const struct diagnosis *diagnosis, struct slice text,
                                 struct buffer *key)
{
    const struct sender *sender = diagnosis->verifier->sender;
    for (size_t i = 0; i < COUNT_OF(secret_edits); i++)
        if (edit_apply(&secret_edits[i], text, key) &&
            key_signs(sender, buffer_slice(key), diagnosis))
            return secret_edits[i].story;

    if (sender->algorithm >= HMAC_ALGORITHMS)
        return NULL;
    struct sender other = *sender;
    other.key = sender->key == KEY_TEXT ? KEY_BASE64 : KEY_TEXT;
    if (key_signs(&other, text, diagnosis))
        return sender->key == KEY_TEXT
                   ? "The signer decoded the secret from base64, but this format uses its text."
                   : "The signer used the secret's text, but this format decodes it from base64.";
    other.key = KEY_TEXT;
    slice_take_prefix(&text, "whsec_");
    char *room = buffer_reserve(key, text.bytes);
    size_t bytes = codec_decode(ENCODING_HEX, text, (unsigned char *)room, text.bytes);
    if (key_signs(&other, (struct slice){room, bytes}, diagnosis))
        return "The signer decoded the secret from hex, which this format does not do.";
    return NULL;
}

static bool changed_secret(const struct diagnosis *diagnosis, struct buffer *out)
{
    const char *story = NULL;
    for (size_t i = 0; i < diagnosis->verifier->secret_count && !story; i++) {
        struct slice text = secret_text(diagnosis->verifier->secrets[i]);
        struct buffer key = {0};
        buffer_reserve(&key, 2 * text.bytes + 16); /* so that no copy is left behind by growth */
        story = edited_secret(diagnosis, text, &key);
        OPENSSL_cleanse(key.data, key.capacity);
        buffer_release(&key);
    }
    buffer_add_text(out, story ? story : "");
    return story != NULL;
}

static bool changed_notation(const struct diagnosis *diagnosis, struct buffer *out)
{
    static const char *const prefixes[] = {"", "sha256=", "sha1=", "sha512=", "v0=", "v1=", "v1,"};
    static const char *const encodings[] = {[ENCODING_HEX] = "hex", [ENCODING_BASE64] = "base64"};
    const struct sender *sender = diagnosis->verifier->sender;
    struct sender other = *sender;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        other.prefix = prefixes[i];
        if (strcmp(other.prefix, sender->prefix) != 0 &&
            signs(&other, diagnosis->verifier, diagnosis)) {
            buffer_format(out, "The signature is right, but its prefix is \"%s\" and not \"%s\".",
                          other.prefix, sender->prefix);
            return true;
        }
    }
    other = *sender;
    other.encoding = sender->encoding == ENCODING_HEX ? ENCODING_BASE64 : ENCODING_HEX;
    if (signs(&other, diagnosis->verifier, diagnosis)) {
        buffer_format(out, "The signature is right, but its encoding is %s and not %s.",
                      encodings[other.encoding], encodings[sender->encoding]);
        return true;
    }
    other = *sender;
    for (other.algorithm = 0; other.algorithm < HMAC_ALGORITHMS; other.algorithm++) {
        if (other.algorithm != sender->algorithm && signs(&other, diagnosis->verifier, diagnosis)) {
            buffer_format(out, "The secret is right, but the algorithm is %s and not %s.",
                          algorithm_name(other.algorithm), algorithm_name(sender->algorithm));
            return true;
        }
    }
    other = *sender;
    other.message[0] = (struct piece){.kind = PIECE_BODY};
    other.piece_count = 1;
    if (sender->piece_count == 1 || !signs(&other, diagnosis->verifier, diagnosis))
        return false;
    buffer_add_text(out, "The secret is right, but only the body is signed, and this format's "
                         "message holds more.");
    return true;
}

static bool body_signs(const struct diagnosis *diagnosis, const struct buffer *body)
{
    struct request request = *diagnosis->request;
    request.body = buffer_slice(body);
    return signature_holds(diagnosis->verifier, &request);
}

static const struct edit body_edits[] = {
    {.drop_after = "\n", .story = "a line end (newline) was added at its end"},
    {.drop_after = "\r\n", .story = "a line end (CRLF newline) was added at its end"},
    {.drop_after = "\n\n", .story = "two line ends (newlines) were added at its end"},
    {.drop_after = " ", .story = "a space was added at its end"},
    {.add_after = "\n", .story = "the line end (newline) at its end was removed"},
    {.add_after = "\r\n", .story = "the line end (CRLF newline) at its end was removed"},
    {.add_after = " ", .story = "the space at its end was removed"},
    {.drop_before = BYTE_ORDER_MARK, .story = "a byte order mark was put before it"},
};

static void set_line_ends(struct slice text, const char *line_end, struct buffer *out)
{
    buffer_clear(out);
    for (const char *mark; text.bytes && (mark = memchr(text.data, '\n', text.bytes));) {
        size_t bytes = (size_t)(mark - text.data);
        buffer_add(out, text.data, bytes - (bytes && mark[-1] == '\r'));
        buffer_add_text(out, line_end);
        text = (struct slice){mark + 1, text.bytes - bytes - 1};
    }
    buffer_add_slice(out, text);
}

static const char *edited_body(const struct diagnosis *diagnosis, struct buffer *body)
{
    struct slice found = diagnosis->request->body;
    for (size_t i = 0; i < COUNT_OF(body_edits); i++)
        if (edit_apply(&body_edits[i], found, body) && body_signs(diagnosis, body))
            return body_edits[i].story;
    for (int crlf = 0; crlf < 2; crlf++) {
        set_line_ends(found, crlf ? "\r\n" : "\n", body);
        if (body->bytes != found.bytes && body_signs(diagnosis, body))
            return "its line ends were converted between LF and CRLF";
    }
    if (found.bytes > RESTYLE_MAX_BYTES || !json_is_valid(found))
        return NULL;
    for (size_t style = 0; style < restyle_count; style++) {
        buffer_clear(body);
        if (!restyle(found, style, body))
            continue;
        for (int newline = 0; newline < 2; newline++, buffer_add_text(body, "\n"))
            if (body_signs(diagnosis, body))
                return "its JSON was parsed and re-serialised, with other spacing or escapes";
    }
    return NULL;
}

static bool changed_body(const struct diagnosis *diagnosis, struct buffer *out)
{
    struct buffer body = {0};
    const char *story = edited_body(diagnosis, &body);
    buffer_release(&body);
    if (story)
        buffer_format(out,
                      "The secret is right, but the body changed after it was signed: %s. Look at "
                      "the proxy or tool that passed it on; it must keep the raw bytes.",
                      story);
    return story != NULL;
}

static bool changed_compression(const struct diagnosis *diagnosis, struct buffer *out)
{
    const struct verifier *verifier = diagnosis->verifier;
    struct buffer decoded = {0};
    if (verifier->sender->signs_decoded) {
        if (signature_holds(verifier, diagnosis->as_sent))
            buffer_add_text(out, "The secret is right, but the body was signed after compression. "
                                 "Remove `signs = decoded` from the sender's description.");
    } else if (compression_decode(diagnosis->request->body, (size_t)verifier->max_body_bytes,
                                  &decoded) == DECODING_DONE &&
               body_signs(diagnosis, &decoded)) {
        buffer_format(out,
                      "The secret is right, but the body is compressed (%s), and was signed before "
                      "compression. Describe the sender with `signs = decoded`.",
                      compression_name(diagnosis->request->body));
    }
    buffer_release(&decoded);
    return out->bytes > 0;
}

static const struct edit url_edits[] = {
    {.add_after = "/", .story = "has a / at its end"},
    {.drop_after = "/", .story = "has no / at its end"},
    {.drop_before = "http:", .add_before = "https:", .story = "starts with https://"},
    {.drop_before = "https:", .add_before = "http:", .story = "starts with http://"},
    {.drop_before = "https://", .add_before = "https://www.", .story = "has www. before the host"},
    {.drop_before = "https://www.", .add_before = "https://", .story = "has no www."},
};

static bool changed_url(const struct diagnosis *diagnosis, struct buffer *out)
{
    struct verifier verifier = *diagnosis->verifier;
    if (!sender_signs_url(verifier.sender) || !verifier.public_url)
        return false;
    struct slice ours = {verifier.public_url, strcspn(verifier.public_url, "?#")};
    struct buffer url = {0};
    for (size_t i = 0; i < COUNT_OF(url_edits) && !out->bytes; i++) {
        if (!edit_apply(&url_edits[i], ours, &url))
            continue;
        verifier.public_url = url.data;
        if (signature_holds(&verifier, diagnosis->request))
            buffer_format(out,
                          "The secret is right, but the address that the sender signed %s. Change "
                          "public_url to match.",
                          url_edits[i].story);
    }
    buffer_release(&url);
    return out->bytes > 0;
}

/* The other sender's secret is often a different one, so its header is all that shows. */
static bool other_header(const struct diagnosis *diagnosis, struct buffer *out)
{
    if (signature_is_present(diagnosis->verifier->sender, diagnosis->request))
        return false;
    for (size_t i = 0; sender_builtin_name(i); i++) {
        struct sender *sender = sender_new_builtin(sender_builtin_name(i));
        const char *header = sender->signature_headers.list[0].name;
        /* A proxy's password comes in Authorization too. */
        if (strcmp(header, "Authorization") != 0 &&
            token_header_was_sent(diagnosis->request, header))
            buffer_format(out, "%s%s (%s)",
                          out->bytes
                              ? " or "
                              : "The request lacks this sender's proof, but has the header of ",
                          sender->name, header);
        sender_free(sender);
    }
    if (out->bytes)
        buffer_add_text(out,
                        ". Set the endpoint's sender to that, with the secret that goes with it.");
    return out->bytes > 0;
}

bool mistake_find(const struct diagnosis *diagnosis, struct buffer *out)
{
    if (other_secret(diagnosis, out) || other_format(diagnosis, out) ||
        other_header(diagnosis, out) || changed_secret(diagnosis, out))
        return true;
    return !sender_uses_token(diagnosis->verifier->sender) &&
           (changed_notation(diagnosis, out) || changed_compression(diagnosis, out) ||
            changed_url(diagnosis, out) || changed_body(diagnosis, out));
}
