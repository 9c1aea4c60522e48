# Benchmarks. docs/speed.md gives the method. Run them while the machine does nothing else.
BENCH = WEBHOOK_RECEIVER=$(abspath $(PROGRAM)) PYTHONPATH=tests $(PYTHON)

.PHONY: bench bench-width bench-tools

bench: bench-tools
	@$(BENCH) tests/bench/bench.py $(BENCH_ARGS)

bench-width: bench-tools
	@scripts/install-packages.sh browser
	@$(BENCH) tests/bench/width.py $(BENCH_ARGS)

bench-tools:
	@scripts/install-packages.sh build run test bench
	@command -v npm >/dev/null || scripts/install-packages.sh npm
	@$(SUBMAKE) all build/bench/mark build/bench/slow_disk.so build/bench/node_modules/bullmq

build/bench/mark: tests/bench/mark.c
	@mkdir -p $(@D)
	@$(CC) -O2 $(WARNINGS) -o $@ $<

build/bench/slow_disk.so: tests/bench/slow_disk.c
	@mkdir -p $(@D)
	@$(CC) -O2 -shared -fPIC $(WARNINGS) -o $@ $<

build/bench/node_modules/bullmq:
	@npm install --silent --prefix build/bench --no-audit --no-fund \
	    express@5 bullmq@5 @octokit/webhooks-examples@7
