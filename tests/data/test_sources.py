import base64
import gzip
import hashlib
import json
import os
import socket
import subprocess
import sys

import pandas as pd
import pytest
from saved_files import read

from pessimix import limits
from pessimix.data import downloads
from pessimix.data.sources import describe_inputs, download
from pessimix.errors import PessimixError
from pessimix.files import read_json

BASE = "text: text\nlabels: [a, b]\n"
BODY = b"text,label\nx,a\ny,b\n"
SHA256 = hashlib.sha256(BODY).hexdigest()
CHUNKED = {"Transfer-Encoding": "chunked", "Content-Length": None}


def fetched(out, name="train"):
    return out / read_json(out / "manifest.json")["sets"][name]["file"]


def test_a_url_is_downloaded_and_checked(server, card_of, tmp_path):
    server.pages["/t.csv"] = BODY
    card = card_of(BASE + f"train: {{url: '{server.url}/t.csv?key=1', sha256: {SHA256}}}")
    download(card, "iid", tmp_path, None, tmp_path / "raw")
    assert fetched(tmp_path / "raw").read_bytes() == BODY and fetched(tmp_path / "raw").suffix == ".csv"


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (None, "t.csv: HTTP Error 404.*DATA=folder"),
        ((BODY, {"Content-Length": 999}), "closed after 19 of 999 bytes"),
        ((b"13\r\n" + BODY + b"\r\n", CHUNKED), "closed before the end"),
        ((BODY, {"Content-Encoding": "gzip"}), "compression is broken"),
        (BODY + b"z,a\n", f"t.csv should have the sha256 {SHA256}"),
    ],
)
def test_a_failed_download_names_the_source_and_keeps_nothing(server, card_of, tmp_path, page, message):
    server.pages["/t.csv"] = page
    card = card_of(BASE + f"train: {{url: '{server.url}/t.csv', sha256: {SHA256}}}")
    with pytest.raises(PessimixError, match=message):
        download(card, "iid", tmp_path, None, tmp_path / "raw")
    assert not any(path.is_file() for path in (tmp_path / "raw").rglob("*"))


@pytest.fixture
def fetch(card_of, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "RETRY", downloads.RETRY.new(backoff_factor=0))

    def run(url):
        download(card_of(BASE + f"train: {{url: '{url}'}}"), "iid", tmp_path, None, tmp_path / "raw")
        return fetched(tmp_path / "raw").read_bytes()

    return run


def test_a_password_a_space_and_a_token_reach_the_server(server, fetch):
    server.pages["/my%20rows.csv"] = BODY
    assert fetch(server.url.replace("//", "//me:se%2Fcret@") + "/my rows.csv?token=a b") == BODY
    [(path, headers)] = server.requests
    assert path == "/my%20rows.csv?token=a%20b"
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:se/cret").decode()


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("http://me:SECRET@127.0.0.1:{open}/my rows.csv?token=SECRET", "my rows.csv: HTTP Error 404"),
        ("http://me:SECRET@127.0.0.1:{closed}/t.csv?token=SECRET", "the connection failed"),
        ("http://127.0.0.1:SECRET/SECRET@127.0.0.1:{open}/t.csv", "not valid.*%2F"),
        ("http://me:SECRET@127.0.0.1:{open}/t.csv' broken", "not valid YAML.*line 3"),
    ],
)
def test_no_message_holds_a_secret(server, fetch, caplog, address, message):
    with socket.socket() as unheard, pytest.raises(PessimixError, match=message) as caught:
        unheard.bind(("127.0.0.1", 0))
        fetch(address.format(open=server.server_port, closed=unheard.getsockname()[1]))
    assert "SECRET" not in str(caught.value) + caplog.text


def test_a_busy_server_is_asked_again_a_few_times(server, fetch):
    server.pages["/t.csv"], server.statuses = (BODY, {"Retry-After": 0}), [429, 503]
    assert fetch(f"{server.url}/t.csv") == BODY
    server.statuses = [429] * 5
    with pytest.raises(PessimixError, match="429: Too Many Requests"):
        fetch(f"{server.url}/t.csv")


@pytest.mark.parametrize("chunked", [False, True])
def test_compression_for_the_journey_is_undone_within_the_limit(server, fetch, monkeypatch, chunked):
    def page(content):
        packed, headers = gzip.compress(content, mtime=0), {"Content-Encoding": "gzip"}
        return (b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed), headers | CHUNKED) if chunked else (packed, headers)

    server.pages = {"/t.csv": page(BODY), "/t.csv.gz": page(BODY), "/big.csv": page(b"x" * 200_000)}
    assert fetch(f"{server.url}/t.csv") == BODY
    assert fetch(f"{server.url}/t.csv.gz") == gzip.compress(BODY, mtime=0)
    if not chunked:
        monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
        with pytest.raises(PessimixError, match="unpacks to more than 1,000 bytes"):
            fetch(f"{server.url}/big.csv")


def test_a_data_folder_replaces_downloads_only(server, card_of, write, tmp_path):
    card = card_of(
        BASE
        + f"train: {{sources: {{web: {{url: '{server.url}/t.csv'}}, disk: {{offline: task/t.csv}}}}}}\n"
        + "dev: {sources: {mine: {file: d.csv}, disk: {offline: task/d.csv}}}\n"
        + f"ood: {{web: {{url: '{server.url}/o.csv'}}}}"
    )
    write("d.csv", "mine")
    arguments = (tmp_path, tmp_path / "folder", tmp_path / "raw")
    with pytest.raises(PessimixError, match=r"folder/task/t\.csv, which does not exist"):
        download(card, "iid", *arguments)
    write("folder/task/t.csv", BODY)
    download(card, "iid", *arguments)
    assert [fetched(tmp_path / "raw", name).read_bytes() for name in ("train", "dev")] == [BODY, b"mine"]
    with pytest.raises(PessimixError, match='names no file in it for the set "web"'):
        download(card, "ood", *arguments)


def test_a_description_changes_with_its_own_kind_alone(card_of, write, tmp_path):
    def describe(kind, ood="ood: {x: {file: o.csv}}"):
        card = card_of(BASE + f"train: {{file: '{tmp_path}/t.csv'}}\n" + ood)
        return json.dumps(describe_inputs(card, kind, tmp_path, None))

    write("t.csv", BODY)
    iid = describe("iid")  # the OOD file does not exist yet
    assert SHA256 in iid and str(tmp_path) not in iid and iid == describe("iid", ood="")
    write("o.csv", BODY)
    ood = describe("ood")
    assert ood != describe("ood", "ood: {x: {file: o.csv, label_map: {a: b}}}")
    write("t.csv", BODY + b"z,a\n")
    assert describe("iid") != iid and describe("ood") == ood
    write("o.csv", BODY + b"z,a\n")
    assert describe("ood") != ood


HUB_CLIENT = """
import sys
from pathlib import Path

def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise PermissionError(arguments[0])
    if event == "socket.connect" and arguments[1][0] != "127.0.0.1":
        raise PermissionError(arguments[1])

sys.addaudithook(refuse_other_hosts)
import datasets
datasets.config.USE_PARQUET_EXPORT = False  # that asks a second host
from pessimix.config.cards import load_card
from pessimix.data.reading import read_table
from pessimix.data.sources import download
from pessimix.console import exit_on_mistake

print(read_table("hub:team/tickets:small:train", ["Label"])["Label"].tolist())
download(load_card("card.yaml"), "iid", Path(), None, Path("raw"))
with exit_on_mistake():
    download(load_card("card.yaml"), "ood", Path(), None, Path("other"))
"""
HUB_README = b"""---
configs: [{config_name: small, data_files: [{split: train, path: train.parquet}]}]
dataset_info:
- config_name: small
  features:
  - {name: text, dtype: string}
  - {name: label, dtype: {class_label: {names: [b, a]}}}
---
"""


def test_a_hub_data_set_arrives_with_labels_as_names(server, card_of, tmp_path):
    commit, api = "a" * 40, "/api/datasets/team/tickets"
    rows = pd.DataFrame({"text": ["x", "y", "z"], "label": [1, 0, -1]})
    files = {"README.md": HUB_README, "train.parquet": rows.to_parquet()}
    listing = [{"type": "file", "path": name, "size": len(body), "oid": name} for name, body in files.items()]
    for revision in ("main", commit):
        for name, body in files.items():
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}
            server.pages[f"/datasets/team/tickets/resolve/{revision}/{name}"] = (body, headers)
        server.pages[f"{api}/revision/{revision}"] = json.dumps({"id": "team/tickets", "sha": commit}).encode()
        server.pages[f"{api}/tree/{revision}"] = json.dumps(listing).encode()
        server.pages[f"{api}/paths-info/{revision}"] = json.dumps(listing[1:]).encode()
    card_of(BASE + "train: {hub: 'team/tickets:small:train'}\nood: {x: {hub: 'team/tickets:small:absent'}}")
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "HOME": str(tmp_path),
        "HF_ENDPOINT": server.url,
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_XET": "1",
    }
    done = subprocess.run(
        [sys.executable, "-c", HUB_CLIENT], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout == "['a', 'b', '-1']\n", done.stderr
    assert read(fetched(tmp_path / "raw")) == [["x", "a"], ["y", "b"], ["z", "-1"]]
    assert done.returncode == 2 and "team/tickets:small:absent" in done.stderr and "DATA=folder" in done.stderr
