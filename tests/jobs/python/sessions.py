GAP = 30 * 60


def seconds(stamp):
    day, hours, minutes, rest = stamp.split(":")
    return ((int(day[:2]) * 24 + int(hours)) * 60 + int(minutes)) * 60 + int(rest)


def mapper(line):
    parts = line.split()
    try:
        yield parts[0], (seconds(parts[3].lstrip("[")), parts[6])
    except (IndexError, ValueError):
        pass


def reducer(ip, hits):
    sessions = []
    for when, url in sorted(hits):
        if not sessions or when - sessions[-1]["end"] > GAP:
            sessions.append({"start": when, "end": when, "pages": set()})
        sessions[-1]["end"] = when
        sessions[-1]["pages"].add(url)
    for n, s in enumerate(sessions, start=1):
        yield ip, n, s["end"] - s["start"], len(s["pages"])
