/* test_delivery.h: how `send` reaches one endpoint alone.
 *
 * A header names the endpoint, and the request is signed with a secret that is derived from the
 * real one and that name. So a test from which the header is removed is not authentic, and a real
 * delivery to which it is added is still no test. */
#ifndef ROUTING_TEST_DELIVERY_H
#define ROUTING_TEST_DELIVERY_H
#include "config/config.h"

/* With the value *, the delivery is an ordinary one that only asks for the other header. */
#define TEST_DELIVERY_HEADER "Webhook-Test"
#define TEST_REACHED_HEADER "Webhook-Reached" /* of the reply: the endpoints that queued it */

/* The endpoint's verifier, with derived secrets. It has none for those that are public keys. */
struct verifier test_verifier_of(const struct endpoint *endpoint);
void test_verifier_release(struct verifier *verifier);
#endif
