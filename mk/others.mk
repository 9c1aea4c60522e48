# make test-others: the tests against Valkey, on a build with libmicrohttpd 1.0 and hiredis 1.x.
# Debian 12 has none of the three, so they come from conda-forge. So do the versions of Redis
# between which tests/system/redis/test_other_versions.py moves a store.
OTHERS := $(abspath build/others/conda)
SERVERS := $(abspath build/others/servers)

# The tests that lean most on Redis and on HTTP.
OTHER_TESTS := $(addprefix tests/system/,admin intake operations redis released store \
                           dispatch/test_keys.py)

.PHONY: test-others
test-others: $(OTHERS)/path/redis-server $(foreach n,6 7 8,$(SERVERS)/redis-$(n)/bin/redis-server)
	@ln -sfn $(OTHERS) $(SERVERS)/valkey
	@OTHER_SERVERS=$(SERVERS) PATH=$(OTHERS)/path:$$PATH PKG_CONFIG_PATH=$(OTHERS)/lib/pkgconfig \
	    $(SUBMAKE) BUILD=build/others CPPFLAGS=-Werror LDFLAGS=-Wl,-rpath,$(OTHERS)/lib \
	    SYSTEM_TESTS='$(OTHER_TESTS)' test-built

$(OTHERS)/path/redis-server:
	@command -v micromamba >/dev/null || { echo "test-others needs micromamba." >&2; exit 1; }
	micromamba create -q -y -p $(OTHERS) -c conda-forge \
	    valkey-server 'libmicrohttpd>=1' 'libhiredis>=1' openssl=3
	@mkdir -p $(@D)
	@ln -sf ../bin/valkey-server $@

$(SERVERS)/redis-%/bin/redis-server: | $(OTHERS)/path/redis-server
	micromamba create -q -y -p $(SERVERS)/redis-$* -c conda-forge redis-server=$*
