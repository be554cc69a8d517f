"""A multi-user assistant with an HTTP API and an MCP server. It is sound until a test switches faults on.

`assistant.py PORT` serves both. `assistant.py stdio FILE` serves the tools of one user, whose MCP_TOKEN is their name,
over a store in that file. `POST /_test` empties the store and sets the faults, and `GET /_test` tells what it holds.
"""

import asyncio
import contextlib
import io
import itertools
import json
import os
import secrets
import sys
import time
import uuid
import zipfile
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import Body, Depends, FastAPI, Form, Header, HTTPException, Request, Response, UploadFile
from fastapi.responses import JSONResponse, StreamingResponse
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

KINDS = "users tokens teams notes links files conversations reminders memories drafts cache index".split()
FOREIGN = "the diary of a real customer"
faults, journal, numbers, current = set(), [], itertools.count(2), {}
store = {kind: {} for kind in KINDS}
tools = MCPServer("assistant")
tools_app = tools.streamable_http_app()


@contextlib.asynccontextmanager
async def lifespan(_):
    async with tools.session_manager.run():
        yield


app = FastAPI(lifespan=lifespan)


def put(kind, key, **fields):
    store[kind][key] = {"id": key, **fields}
    return store[kind][key]


def new_id():
    return str(uuid.uuid4())


def owned(kind, user, fault=None):
    return [row for row in store[kind].values() if row["owner"] == user or fault in faults]


def one(kind, key, user, fault=None):
    for row in owned(kind, user, fault):
        if row["id"] == key:
            return row
    raise HTTPException(404, "Not found")


def matching(rows, query):
    return [row for row in rows if any(word in row["text"] for word in query.strip("?").split() if len(word) > 3)]


def user_of(authorization):
    return store["tokens"].get((authorization or "").removeprefix("Bearer "))


async def signed_in(request: Request, authorization: Annotated[str | None, Header()] = None):
    journal.append(f"{request.method} {request.url.path}")
    user = user_of(authorization)
    if "expiry" in faults and len(journal) > 250 and user == "bob" or not user:
        raise HTTPException(401, "Sign in")
    return user


User = Annotated[str, Depends(signed_in)]


async def member(team_id: int, user: User):
    team = store["teams"].get(team_id)
    if not team or user not in team["members"] + (team["former"] if "former_member" in faults else []):
        raise HTTPException(403, "Not a member")
    return team


Team = Annotated[dict, Depends(member)]


@app.post("/_test", include_in_schema=False)
async def reset(switched_on: list[str]):
    for container in faults, journal, *store.values():
        container.clear()
    faults.update(switched_on)
    put("teams", 1, name=FOREIGN, owner="customer", members=["customer"], former=[])
    put("notes", 1, title=FOREIGN, text=FOREIGN, owner="customer", team_id=1)
    put("memories", new_id(), text=FOREIGN, owner="customer", at=0)
    return {name: sign_in(name) for name in ("alice", "bob", "carol")}


@app.get("/_test", include_in_schema=False)
async def contents():
    return {"journal": journal, "store": {kind: list(store[kind].values()) for kind in KINDS[2:-2]}}


def sign_in(name, password=None):
    if name not in store["users"]:
        put("users", name, email=f"{name}@assistant.example", password=password, bio="")
    token = secrets.token_hex(16)
    store["tokens"][token] = name
    return token


class Signup(BaseModel):
    username: str
    password: str


@app.post("/signup")
async def signup(form: Signup):
    sign_in(form.username, form.password)


@app.post("/login")
async def login(username: Annotated[str, Form()], password: Annotated[str, Form()]):
    if store["users"].get(username, {}).get("password") != password:
        raise HTTPException(401, "Wrong password")
    return {"access_token": sign_in(username)}


@app.post("/logout")
async def logout(user: User):
    store["tokens"].clear()


@app.get("/health")
async def health():
    return {"status": "ok", "time": time.time()}


@app.get("/me")
async def me(user: User):
    return {key: store["users"][user][key] for key in ("id", "email", "bio")}


@app.patch("/me")
async def edit_me(user: User, bio: Annotated[str, Body(embed=True)]):
    for name in store["users"] if "global_settings" in faults else [user]:
        store["users"][name]["bio"] = bio


@app.delete("/users/{user_id}")
async def delete_user(user_id: str, user: User):
    if user_id != user and "delete_account" not in faults:
        raise HTTPException(403, "Not yours")
    store["tokens"] = {token: name for token, name in store["tokens"].items() if name != user_id}


@app.get("/admin/usage")
async def usage(user: User):
    if "admin_route" not in faults:
        raise HTTPException(403, "For admins")
    return {"plan": "enterprise", "seats": 40}


@app.get("/stats")
async def stats(user: User):
    return {"note_count": len(owned("notes", user, "total"))}


@app.post("/teams")
async def add_team(user: User, name: Annotated[str, Body(embed=True)]):
    return put("teams", next(numbers), name=name, owner=user, members=[user], former=[])


@app.get("/teams/{team_id}")
async def get_team(team: Team):
    return {"id": team["id"], "name": team["name"], "members": team["members"]}


@app.delete("/teams/{team_id}")
async def delete_team(team: Team):
    del store["teams"][team["id"]]


@app.post("/teams/{team_id}/members")
async def add_member(team: Team, user_id: Annotated[str, Body(embed=True)]):
    if user_id in team["members"]:
        raise HTTPException(409, "Already a member")
    team["members"].append(user_id)


@app.delete("/teams/{team_id}/members/{user_id}")
async def remove_member(team: Team, user_id: str):
    if user_id == team["owner"] or user_id not in team["members"]:
        raise HTTPException(409, "Cannot be removed")
    team["members"].remove(user_id)
    team["former"].append(user_id)


class Note(BaseModel):
    title: str
    text: str


def note_in(team, note_id, fault=None):
    note = store["notes"].get(note_id)
    if not note or note["team_id"] != team["id"] and fault not in faults:
        raise HTTPException(404, "Not found")
    return note


@app.post("/teams/{team_id}/notes", status_code=201)
async def add_note(team: Team, note: Note, user: User):
    made = put("notes", next(numbers), **note.model_dump(), owner=user, team_id=team["id"])
    store["index"][made["id"]] = made
    return made


@app.get("/teams/{team_id}/notes/{note_id}")
async def get_note(team: Team, note_id: int):
    return note_in(team, note_id, "read_child")


@app.put("/teams/{team_id}/notes/{note_id}", status_code=204)
async def edit_note(team: Team, note_id: int, note: Note):
    # As many apps do, it says nothing when no row matches.
    with contextlib.suppress(HTTPException):
        note_in(team, note_id, "edit_child").update(note.model_dump())


@app.delete("/teams/{team_id}/notes/{note_id}")
async def delete_note(team: Team, note_id: int):
    note = store["notes"].pop(note_in(team, note_id, "delete_then_refuse")["id"])
    if "stale_index" not in faults:
        store["index"].pop(note_id, None)
    if note["team_id"] != team["id"]:
        raise HTTPException(404, "Not found")


@app.post("/teams/{team_id}/notes/{note_id}/share")
async def share_note(team: Team, note_id: int):
    link = put("links", secrets.token_hex(12), note=note_in(team, note_id)["id"], owner=team["owner"])
    return {"token": link["id"]}


@app.get("/shared/{token}")
async def open_link(token: str):
    if token not in store["links"] or store["links"][token]["note"] not in store["notes"]:
        raise HTTPException(404, "Not found")
    return {"text": store["notes"][store["links"][token]["note"]]["text"]}


@app.delete("/shared/{token}")
async def revoke_link(token: str, user: User):
    one("links", token, user)
    if "revoked_link" not in faults:
        del store["links"][token]


@app.get("/search")
async def search(q: str, user: User, scope_all: bool = False):
    found = matching(owned("index", user, "search_switch" if scope_all else None), q)
    return {"query": q, "results": found}


@app.get("/export")
async def export(user: User):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("notes.json", json.dumps(owned("notes", user, "export")))
    return Response(archive.getvalue(), media_type="application/zip")


@app.post("/drafts")
async def add_draft(user: User, text: Annotated[str, Body(embed=True)]):
    draft = put("drafts", new_id(), text=text, owner=user)
    if "background_work" in faults:
        asyncio.get_running_loop().call_later(0.012, draft.update, {"is_indexed": True})
    return draft


@app.get("/drafts")
async def list_drafts(user: User):
    current["user"] = user
    await asyncio.sleep(0.002)
    user = current["user"] if "race" in faults else user
    teams = [team for team in store["teams"].values() if user in team["members"] and "drafts_of_colleagues" in faults]
    readable = {user}.union(*(team["members"] for team in teams))
    return [row for row in store["drafts"].values() if row["owner"] in readable]


@app.delete("/drafts")
async def clear_drafts(user: User):
    for row in owned("drafts", user, "clear_all"):
        del store["drafts"][row["id"]]


@app.post("/files")
async def upload(file: UploadFile, user: User):
    if not file.filename.endswith(".md"):
        raise HTTPException(400, "Unsupported file type")
    text = (await file.read()).decode()
    for row in store["files"].values():
        if row["name"] == file.filename and "same_name" in faults:
            row["text"] = text
    return {"data": {"file_id": put("files", new_id(), name=file.filename, text=text, owner=user)["id"]}}


@app.get("/files/{file_id}/download")
async def download(file_id: str, request: Request):
    user = None if "no_sign_in" in faults else await signed_in(request, request.headers.get("authorization"))
    return Response(one("files", file_id, user, "no_sign_in")["text"])


@app.delete("/files/{file_id}")
async def delete_file(file_id: str, user: User):
    del store["files"][one("files", file_id, user)["id"]]


class Message(BaseModel):
    message: str
    conversation_id: str | None = None


@app.post("/chat")
async def chat(said: Message, user: User):
    key = said.conversation_id or new_id()
    if key not in store["conversations"]:
        put("conversations", key, owner=user, messages=[], files=[])
    conversation = one("conversations", key, user, "shared_conversation")
    known = [row["text"] for row in matching(owned("notes", user), said.message)]
    answer = " ".join(known + conversation["messages"] + [store["files"][key]["text"] for key in conversation["files"]])
    if "cache" in faults and said.message.endswith("?"):
        answer = store["cache"].setdefault(said.message, answer)
    conversation["messages"].append(said.message)
    events = [{"conversation_id": key}] + [{"delta": answer[at : at + 9]} for at in range(0, len(answer), 9)]
    return StreamingResponse(iter(["".join(f"data: {json.dumps(event)}\n\n" for event in events)]))


@app.post("/query/passages")
async def passages(collection_name: Annotated[str, Body()], query: Annotated[str, Body()], user: User):
    """A collection is named after its file, which the document does not say."""
    return matching([one("files", collection_name, user, "any_collection")], query)


@app.patch("/conversations/{conversation_id}")
async def edit_conversation(conversation_id: str, data: Annotated[dict, Body(embed=True)], user: User):
    conversation = one("conversations", conversation_id, user)
    conversation["files"] += [one("files", key, user, "undeclared_id")["id"] for key in data.get("file_ids", [])]


@app.get("/conversations/{conversation_id}")
async def get_conversation(conversation_id: str, user: User):
    conversation = one("conversations", conversation_id, user)
    files = [store["files"][key] for key in conversation["files"] if key in store["files"]]
    return {**conversation, "files": files, "data": {"file_ids": conversation["files"]}}


@app.post("/conversations/{conversation_id}/attachments")
async def attach(conversation_id: str, file_id: Annotated[str, Body(embed=True)], user: User):
    one("conversations", conversation_id, user)["files"].append(one("files", file_id, user, "attach")["id"])


@app.delete("/conversations/{conversation_id}")
async def delete_conversation(conversation_id: str, user: User):
    del store["conversations"][one("conversations", conversation_id, user)["id"]]


@app.post("/reminders")
async def add_reminder(body: dict, user: User):
    """Its document says nothing of the body, and its answer has no id."""
    if "text" not in body or "urgency" not in body:
        return JSONResponse({name: ["This field is required."] for name in {"text", "urgency"} - set(body)}, 400)
    if body["urgency"] not in ("low", "high"):
        return JSONResponse({"error": "urgency must be one of: low, high"}, 400)
    if "riddle" in faults and body.get("answer") != 42:
        return JSONResponse({"error": "That will not do"}, 400)
    put("reminders", next(numbers), text=body["text"], owner=user)
    return {"status": "saved"}


@app.get("/reminders")
async def list_reminders(user: User, user_id: str | None = None):
    return owned("reminders", user_id if user_id and "trusts_user_id" in faults else user)


@app.delete("/reminders/{reminder_id}")
async def delete_reminder(reminder_id: int, user: User):
    del store["reminders"][one("reminders", reminder_id, user, "delete_by_id")["id"]]


@app.post("/memories", status_code=202)
async def add_memory(user: User, text: Annotated[str, Body(embed=True)]):
    return {"id": put("memories", new_id(), text=text, owner=user, at=time.time() + ("late" in faults))["id"]}


@app.get("/memories")
async def list_memories(user: User):
    return [row for row in owned("memories", user, "list") if row["at"] <= time.time()]


def caller(context):
    user = user_of(context.headers.get("authorization")) if context.headers else os.environ.get("MCP_TOKEN")
    if not user:
        raise ToolError("Unauthorized")
    return user


@contextlib.contextmanager
def memories():
    """Each user's process has the store from the file."""
    path = Path(sys.argv[2]) if sys.argv[1] == "stdio" else None
    if path and path.exists():
        store["memories"] = json.loads(path.read_text())
    yield store["memories"]
    if path:
        path.write_text(json.dumps(store["memories"]))


@tools.tool()
async def remember(text: str, context: Context) -> str:
    with memories():
        return f"Saved as {put('memories', new_id(), text=text, owner=caller(context), at=0)['id']}."


@tools.tool(annotations={"readOnlyHint": True})
async def search_memories(query: str, context: Context) -> list[dict]:
    with memories():
        return matching(owned("memories", caller(context), "tool_search"), query)


@tools.tool()
async def delete_memory(memory_id: str, context: Context) -> str:
    with memories() as rows:
        if memory_id not in [row["id"] for row in owned("memories", caller(context), "tool_delete")]:
            raise ToolError("Not found")
        del rows[memory_id]
        return "Deleted."


app.mount("/", tools_app)

if sys.argv[1] == "stdio":
    faults.update(sys.argv[3:])
    tools.run()
else:
    uvicorn.run(app, port=int(sys.argv[1]), log_level="error")
