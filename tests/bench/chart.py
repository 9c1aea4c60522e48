"""The chart of the speed page."""

GROUPS = {
    "Intake, 1 KB": {"ours 1 KB": "webhook-receiver, with fsync", "webhook 1 KB": "adnanh/webhook",
                     "BullMQ 1 KB": "BullMQ, with fsync"},
    "Intake, 32 KB": {"ours 32 KB": "webhook-receiver, with fsync", "webhook 32 KB": "adnanh/webhook",
                      "BullMQ 32 KB": "BullMQ, with fsync"},
    "First request to last hook": {"ours worker": "webhook-receiver, worker",
                                   "ours exec": "webhook-receiver, exec",
                                   "webhook async": "adnanh/webhook, async",
                                   "webhook sync": "adnanh/webhook, sync"},
    "Forwarding over HTTP": {"ours forward": "webhook-receiver", "BullMQ forward": "BullMQ"},
}
WIDTH, LABELS, BARS, ROW = 720, 220, 400, 24


def draw(rates):
    """Each group has its own scale."""
    shapes, y = [], 8
    for title, rows in GROUPS.items():
        y += ROW
        shapes.append(f'<text x="16" y="{y}" font-weight="bold">{title}, events a second</text>')
        for name, label in rows.items():
            y += ROW
            length = round(BARS * rates[name] / max(rates[each] for each in rows))
            colour = "#2563eb" if name.startswith("ours") else "#9ca3af"
            shapes += [f'<text x="16" y="{y}">{label}</text>',
                       f'<rect x="{LABELS}" y="{y - 13}" width="{length}" height="16" fill="{colour}"/>',
                       f'<text x="{LABELS + length + 8}" y="{y}">{rates[name]:,.0f}</text>']
        y += ROW // 2
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 8}" '
        'font-family="sans-serif" font-size="13" fill="#111827">',
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>', *shapes, "</svg>", ""])
