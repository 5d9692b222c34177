"""Stand-ins, on this machine, for the places that tokviz downloads from."""

import hashlib
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@contextmanager
def serving(respond):
    """`respond` maps a path to (status, headers, body). Gives the address and the paths asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(unquote(urlsplit(self.path).path))
            status, headers, body = respond(asked[-1])
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}", asked
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def never_answering():
    """The address of a server that takes connections, and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


def hub(repositories):
    """Answers as the Hub does. `repositories` maps (id, revision) to files by name."""

    def refusal(status, code):
        return status, {"X-Error-Code": code}, b"{}"

    def commit_of(revision):
        return hashlib.sha1(revision.encode()).hexdigest()

    def split_revision(repo_id, rest, is_whole):
        for revision in (each for known, each in repositories if known == repo_id):
            for spelling in (revision, commit_of(revision)):
                if rest == spelling or (rest.startswith(f"{spelling}/") and not is_whole):
                    return revision, rest[len(spelling) + 1 :]
        return None, ""

    def respond(path):
        if path == "/api/models":  # a search, which finds all
            found = [{"id": known, "gated": False, "downloads": 1200} for known, _ in repositories]
            return 200, {}, json.dumps([*found, {"id": "owner/gated", "gated": "manual"}]).encode()
        listing = path.startswith("/api/models/")
        parts = path.removeprefix("/api/models").strip("/").split("/")
        repo_id, action, rest = "/".join(parts[:2]), "".join(parts[2:3]), "/".join(parts[3:])
        revision, name = split_revision(repo_id, rest or "main", action == "revision")
        if repo_id == "owner/gated" or repo_id.startswith("meta-llama/"):
            return refusal(403, "GatedRepo")
        if repo_id not in {known for known, _ in repositories}:
            return refusal(401, "RepoNotFound")
        if (repo_id, revision) not in repositories:
            return refusal(404, "RevisionNotFound")
        files = repositories[repo_id, revision]
        commit = commit_of(revision)
        if listing and action != "tree":
            siblings = [{"rfilename": name} for name in files]
            return (
                200,
                {},
                json.dumps({"id": repo_id, "sha": commit, "siblings": siblings}).encode(),
            )
        if listing:
            rows = [
                {"type": "file", "path": n, "size": len(d), "oid": "0"} for n, d in files.items()
            ]
            return 200, {}, json.dumps(rows).encode()
        if name not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b"{}"
        etag = hashlib.sha1(files[name]).hexdigest()
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'}, files[name]

    return respond


def hub_environment(address, home):
    return {"HF_ENDPOINT": address, "HF_HOME": str(home), "HF_HUB_OFFLINE": "0", "NO_PROXY": "*"}


def use_hub(monkeypatch, address, cache):
    """Points the client in this process at a stand-in. It has read the environment already."""
    from huggingface_hub import constants

    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
