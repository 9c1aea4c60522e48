VERSION := 0.1.0
BUILD   ?= build
PROGRAM := $(BUILD)/webhook-receiver

LIBRARIES := libmicrohttpd hiredis libcjson inih openssl libevent_core \
             libutf8proc libxxhash libcurl zlib

CFLAGS    ?= -O2 -g
WARNINGS  := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
HARDENING ?= -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
COMPILE    = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -Iserver -pthread -fPIE \
             $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))) \
             $(HARDENING) $(CPPFLAGS) $(CFLAGS)
LINK       = -pthread -pie -Wl,-z,relro,-z,now,--as-needed $(CFLAGS) $(LDFLAGS)
LDLIBS     = $(shell pkg-config --libs $(LIBRARIES))

SOURCES  := $(sort $(shell find handlers server -name "*.c"))
EMBEDDED := $(sort $(shell find server -type f -name "*.lua" -o -type f -path "*/dashboard/*"))
OBJECTS  := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
# Everything but main, so that unit tests and fuzzers link only what they use.
ARCHIVE  := $(BUILD)/libreceiver.a

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(PROGRAM)

$(PROGRAM): $(BUILD)/server/cli/main.o $(ARCHIVE)
	$(CC) $(LINK) -o $@ $^ $(LDLIBS)

$(ARCHIVE): $(filter-out %/cli/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  cc $<"
	@$(CC) $(COMPILE) $(WARNINGS) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: scripts/embed.sh $(EMBEDDED)
	@mkdir -p $(@D)
	@scripts/embed.sh $(EMBEDDED) | $(CC) $(COMPILE) -x c -c -o $@ -

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(OBJECTS:.o=.d)
