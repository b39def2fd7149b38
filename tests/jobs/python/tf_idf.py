import json
import math
from collections import Counter

DOCUMENTS = 300


def mapper(line):
    doc = json.loads(line)
    terms = Counter(w.strip(".,;:!?()").lower() for w in doc["text"].split())
    total = sum(terms.values())
    for term, n in terms.items():
        yield term, (doc["id"], n / total)


def reducer(term, postings):
    postings = list(postings)
    idf = math.log(DOCUMENTS / len(postings))
    for doc_id, tf in sorted(postings, key=lambda p: p[1], reverse=True)[:3]:
        yield (term, doc_id), tf * idf
