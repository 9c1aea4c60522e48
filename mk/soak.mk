# The fault test. docs/internals/testing.md describes it.
DELIVERIES ?= 1000000
FAULTS     ?= 1000
SEED       ?= 1
RECEIVERS  ?= 1
SOAK        = $(PYTHON) tests/soak/soak.py --seed $(SEED)
# A busy machine can stall for seconds. This patience is still less than a lease.
SHORT_SOAK  = $(SOAK) --patience 10 --dedup-ttl 600
MUTANT     := $(BUILD)/tests/soak/early_reply

.PHONY: soak soak-short soak-mutant
soak: $(PROGRAM)
	WEBHOOK_RECEIVER=$< $(SOAK) --deliveries $(DELIVERIES) --faults $(FAULTS) --receivers $(RECEIVERS)

soak-short: $(PROGRAM) soak-mutant
	WEBHOOK_RECEIVER=$< $(SHORT_SOAK) --deliveries 10000 --faults 17
	WEBHOOK_RECEIVER=$< $(SHORT_SOAK) --deliveries 6000 --faults 17 --receivers 3

# Passes only if the checker finds that the mutant loses events.
soak-mutant: $(MUTANT)
	WEBHOOK_RECEIVER=$< $(SHORT_SOAK) --deliveries 2000 --faults 4 --only kill_behind_frozen_redis --expect-loss

$(MUTANT): %: %.o $(BUILD)/server/cli/main.o $(ARCHIVE)
	@$(CC) $(LINK) -Wl,--wrap=store_submit -o $@ $^ $(LDLIBS)

-include $(MUTANT).d
