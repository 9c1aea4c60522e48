"""Fails each event, having printed as many bytes as its argument says."""
import json
import sys

page = (b"<p>The server is not answering.</p>\n" * 1000)[:int(sys.argv[1])]
for line in sys.stdin:
    sys.stderr.buffer.write(page)
    sys.stderr.flush()
    print(json.loads(line)["seq"], "retry 502 Bad Gateway", flush=True)
