import json


def mapper(line):
    record = json.loads(line)
    if record["id"] % 5 == 0:
        yield record["id"] // 5, ("user", record)
    yield record.get("user"), ("post", {"id": record["id"], "tags": record["tags"]})


def reducer(user, tagged):
    users = [v for kind, v in tagged if kind == "user"]
    posts = [v for kind, v in tagged if kind == "post"]
    for u in users:
        for p in posts:
            yield {"user": user, "lang": u.get("lang", "?"), **p}
