# The dashboard in real Chromium, and the metrics in Prometheus's own checker.
.PHONY: test-alerts test-browser screenshots

test-alerts: $(PROGRAM)
	@scripts/install-packages.sh run test alerts
	$(PYTEST) tests/system/admin/test_metrics.py -k promtool $(PYTEST_ARGS)

test-browser: $(PROGRAM)
	@scripts/install-packages.sh run test browser
	$(PYTEST) tests/browser $(PYTEST_ARGS)

# Pictures of each page with sample data, to look at after a change.
screenshots: $(PROGRAM)
	@scripts/install-packages.sh run test browser
	WEBHOOK_RECEIVER=$(abspath $(PROGRAM)) PYTHONPATH=tests \
	    $(PYTHON) tests/browser/screenshots.py $(BUILD)/screenshots
