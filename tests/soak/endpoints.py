"""The endpoints of the soak test, and the limits that they share."""
MEMORY, SPOOL_SIZE = 96 << 20, 128 << 20
MOST_IDS = 24_000  # deliveries within dedup_ttl; their ids take half of what the failing one leaves
FAILING, SOURCE, KEYED, FORWARDING = "broken", "site", "site-orders", "site-crm"
KEYS = 12

# Those that deliver events. Each gets the hook of its hook_mode, or else forwards.
ENDPOINTS = {
    "forms": {"sender": "linkharbor", "hook_mode": "worker", "concurrency": 64},
    "leads": {"sender": "lobsite", "hook_mode": "worker", "concurrency": 16},
    "pages": {"sender": "legalstack", "hook_mode": "exec", "concurrency": 2},
    "site-mail": {"from": SOURCE, "when": "json:data.kind == quote | note", "hook_mode": "worker",
                  "concurrency": 16},
    FORWARDING: {"from": SOURCE, "when": "json:data.kind == quote", "concurrency": 4},
    KEYED: {"from": SOURCE, "when": "json:data.kind == quote | order", "hook_mode": "worker",
            "concurrency": 8, "key": "json:data.customer", "order": "strict", "retry": "10ms*20"},
    FAILING: {"sender": "linkharbor", "hook_mode": "worker", "concurrency": 4,
              "retry": "100ms 1s 20s*1000", "dedup_ttl": "1d"},
}
HEALTHY = [name for name in ENDPOINTS if name != FAILING]
SENDERS = {SOURCE: "linkharbor"} | {name: each["sender"] for name, each in ENDPOINTS.items()
                                    if "sender" in each}

# The destinations that should take each kind of the source's events.
TAKERS = {"quote": ("site-mail", FORWARDING, KEYED), "note": ("site-mail",), "order": (KEYED,),
          "spam": ()}
