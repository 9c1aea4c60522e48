# The dashboard in real browsers, and the metrics in Prometheus's own checker.
.PHONY: test-alerts test-browser test-firefox screenshots

test-alerts: $(PROGRAM)
	@scripts/install-packages.sh run test alerts
	$(PYTEST) tests/system/admin/test_metrics.py -k promtool $(PYTEST_ARGS)

test-browser: $(PROGRAM)
	@scripts/install-packages.sh run test browser
	$(PYTEST) -n $(JOBS) tests/browser $(PYTEST_ARGS)

# Debian has Firefox but not its driver, so this target needs micromamba.
GECKODRIVER := $(abspath $(BUILD))/geckodriver/bin/geckodriver

test-firefox: $(PROGRAM) $(GECKODRIVER)
	@scripts/install-packages.sh run test firefox
	TEST_BROWSER=firefox GECKODRIVER=$(GECKODRIVER) $(PYTEST) -n $(JOBS) tests/browser $(PYTEST_ARGS)

$(GECKODRIVER):
	@command -v micromamba >/dev/null || { echo "test-firefox needs micromamba." >&2; exit 1; }
	micromamba create -q -y -p $(abspath $(BUILD))/geckodriver -c conda-forge geckodriver

# Pictures of each page with sample data, to look at after a change.
screenshots: $(PROGRAM)
	@scripts/install-packages.sh run test browser
	WEBHOOK_RECEIVER=$(abspath $(PROGRAM)) PYTHONPATH=tests \
	    $(PYTHON) tests/browser/screenshots.py $(BUILD)/screenshots
