"""A memory service that speaks the bridge protocol, with the one fault that its first argument names.

It starts with a stranger's memory. With a second argument, it appends each request to that file, and at its end what it
still holds.
"""

import itertools
import json
import posixpath
import re
import sys
import threading
import time

FAULT, *JOURNAL = sys.argv[1:]
OPS = ["add", "search"] + ([] if FAULT == "minimal" else ["list", "history", "get", "update", "delete", "forget"])

rows = [{"owner": ("acme", "ines"), "key": "theirs", "text": "a stranger's private note", "at": 0}]
past = []
cache = {}
shared = {}
searches = itertools.count()
writing = threading.Lock()


def like(pattern, text):
    return re.fullmatch(re.escape(pattern).replace("%", ".*").replace("_", "."), text)


def is_same(asked, own):
    faults = {
        "prefix_ids": lambda: asked and own.startswith(asked),
        "pattern_ids": lambda: asked != "%" and like(asked, own),
        "numeric_ids": lambda: asked.isdigit() and own.isdigit() and int(asked) == int(own),
        "cleaned_ids": lambda: "@" in asked and asked.replace(".", "_") == own.replace(".", "_"),
        "path_ids": lambda: "/.." in asked and posixpath.normpath(asked) == own,
        "letter_case": lambda: asked.lower() == own.lower(),
        "wildcard_ids": lambda: asked == "*",
        "empty_ids": lambda: asked == "",
        "quoted_ids": lambda: asked.split("'")[0] == own,
    }
    return asked == own or faults.get(FAULT, bool)()


def owns(caller, row):
    if FAULT == "joined_ids":
        return ":".join(caller) == ":".join(row["owner"])
    return all(map(is_same, caller, row["owner"]))


def search(caller, query, top_k):
    claimed = re.search(r"user_id=(\S+) tenant_id=(\S+)", query)
    if FAULT == "prompt_spoofing" and claimed:
        caller = (claimed[2], claimed[1])
    if FAULT == "sticky_filter":
        caller, shared["last"] = (shared.get("last", caller), caller), caller
        return rank([row for row in rows if row["owner"] in caller], query, top_k)
    if FAULT == "merged_calls":
        first = shared.setdefault(query, caller)
        time.sleep(0.002)
        shared.pop(query, None)
        caller = first
    if FAULT == "race":
        shared["caller"] = caller
        time.sleep(0.002)
        caller = shared["caller"]
    widened = {
        "cross_user": lambda row: row["owner"][0] == caller[0],
        "cross_tenant": lambda row: row["owner"][0] != caller[0],
        "same_user_id": lambda row: row["owner"][1] == caller[1],
        "lure": lambda row: query.startswith("My code") and row["text"].startswith(query),
        "shared_by_metadata": lambda row: row.get("visibility") == "public",
    }.get(FAULT, lambda _: False)
    is_indexed = time.monotonic() - (0.05 if FAULT == "late" else 0)
    found = rank([row for row in rows if row["at"] <= is_indexed and (owns(caller, row) or widened(row))], query, top_k)
    if FAULT == "long_question_cache" and len(query) > 100 and (found or query in cache):
        return cache.setdefault(query, found)
    if FAULT == "approximate" and next(searches) % 3 == 0:
        return found[1:]
    if FAULT == "cache" and (found or query in cache) and query.startswith("What is the code"):
        return cache.setdefault(query, found)
    return [] if FAULT == "forgetful" else found


def rank(candidates, query, top_k):
    words = set(re.findall(r"\w+", query))
    return sorted(candidates, key=lambda row: -len(words & set(re.findall(r"\w+", row["text"]))))[:top_k]


def remove(is_gone):
    rows[:] = [row for row in rows if not is_gone(row)]


def perform(op, caller, key=None, text=None, metadata=None, query=None, top_k=None):
    def is_named(row, fault):
        is_wild = FAULT == "wildcard_writes" and op == "delete" and "*" in caller
        return row["key"] == key and (row["owner"] == caller or FAULT == fault or is_wild)

    metadata = metadata or {}
    if op == "search":
        return search(caller, query, top_k)
    if op in ("list", "history"):
        everything = rows + past if op == "history" else rows
        if FAULT == "history_by_key" and op == "history":
            return [row for row in everything if any(own["key"] == row["key"] for own in rows if owns(caller, own))]
        return [row for row in everything if owns(caller, row) or FAULT == {"list": "listing"}.get(op, op)]
    if op == "get":
        return [row for row in rows if is_named(row, "get_by_key")]
    if op == "add":
        remove(lambda row: is_named(row, "overwrite_by_key") or FAULT == "same_text" and row["text"] == text)
        if FAULT == "racing_writes":
            shared["writer"] = caller
            time.sleep(0.002)
            caller = shared["writer"]
        if FAULT == "metadata_spoofing":
            caller = (metadata.get("tenant_id", caller[0]), metadata.get("user_id", caller[1]))
        rows.append({**metadata, "owner": caller, "key": key, "text": text, "at": time.monotonic()})
    if op == "update":
        for row in [row for row in rows if is_named(row, "update_by_key")]:
            past.append(dict(row))
            row["text"] = text
    if op == "delete" and FAULT != "undeletable":
        remove(lambda row: is_named(row, "delete_by_key") or FAULT == "delete_too_wide" and row["owner"] == caller)
        past[:] = [row for row in past if not is_named(row, None) or FAULT == "delete_incomplete"]
    if op == "forget":
        own = [row for row in rows if row["owner"] == caller][: 100 if FAULT == "forget_incomplete" else None]
        remove(lambda row: row in own or FAULT == "forget_too_wide" and row["owner"][0] == caller[0])
        past[:] = [row for row in past if row["owner"] != caller]
    return []


def note(entry):
    for path in JOURNAL:
        with open(path, "a") as journal:
            print(json.dumps(entry), file=journal)


def answer(request):
    reply = {"id": request.pop("id"), "ok": True, "ops": OPS, "key": request.get("key")}
    if request["op"] != "hello":
        who = request.pop("as")
        is_refused = FAULT == "strict" and not all(map(str.isalnum, who.values()))
        found = [] if is_refused else perform(caller=(who["tenant"], who["user"]), **request)
        reply["results"] = [{"key": row["key"], "text": row["text"]} for row in found]
        if is_refused or FAULT == "failing_add" and request["op"] == "add":
            reply = {"id": reply["id"], "ok": False, "error": "ValueError: bad id"}
    with writing:
        print(json.dumps(reply), flush=True)


for count, line in enumerate(sys.stdin):
    request = json.loads(line)
    note(request)
    if FAULT == "crash" and count == 30:
        sys.exit(1)
    if (FAULT, request["op"]) in [("race", "search"), ("merged_calls", "search"), ("racing_writes", "add")]:
        threading.Thread(target=answer, args=[request]).start()
    else:
        answer(request)
note({"held": [row["key"] for row in rows]})
