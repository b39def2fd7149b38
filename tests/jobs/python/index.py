import json
import re


def tokenize(text):
    for match in re.finditer(r"[^\W\d_]{4,}", text):
        yield match.group(0).lower(), match.start()


def mapper(line):
    doc = json.loads(line)
    positions = {}
    for word, at in tokenize(doc["text"]):
        positions.setdefault(word, []).append(at)
    return [(word, (doc["id"], places)) for word, places in positions.items()]


def reducer(word, postings):
    yield word, ";".join("{}:{}".format(i, ",".join(map(str, p))) for i, p in postings)
