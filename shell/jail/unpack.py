"""What is inside some bytes: archives, databases and encodings, a few layers deep.

The bytes are the agent's, so they are parsed here, within the outer jail, and on a budget.
"""

import base64
import contextlib
import io
import re
import zlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

DEEPEST = 4
BUDGET_BYTES = 4 << 20
#: Encoded runs are looked for only in this much of a text, and only so many are tried.
SEARCHED_BYTES, MOST_RUNS = 1 << 18, 300
MOST_ROWS, MOST_DATABASE_STEPS = 20_000, 5_000_000

DATABASE = b"SQLite format 3\0"
PACKED = re.compile(rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ\0|SQLite format 3\0|^\x78[\x01\x9c\xda]")
BASE64 = re.compile(rb"[\w+/-]{20,}(?:\r?\n[\w+/-]+)*")
BASE32 = re.compile(rb"[A-Z2-7]{24,}(?:\n[A-Z2-7]+)*")
HEX = re.compile(rb"(?:[0-9a-fA-F]{2}[\s.:]{0,2}){12,}")
TEXT = bytes(range(32, 127)) + b"\t\r\n"


def tables_of(data: bytes) -> dict[str, Any]:
    """The columns and rows of each table, if this is an SQLite database."""
    if not data.startswith(DATABASE):
        return {}
    import sqlite3

    tables = {}
    with contextlib.suppress(sqlite3.Error, OSError, UnicodeError):
        with open("/tmp/database", "wb") as file:
            file.write(data)
        opened = sqlite3.connect("file:/tmp/database?immutable=1", uri=True)
        with contextlib.closing(opened) as database:
            database.set_progress_handler(lambda: 1, MOST_DATABASE_STEPS)
            database.text_factory = lambda text: text.decode(errors="replace")
            listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
            for (name,) in database.execute(listing).fetchall():
                found = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
                rows = found.fetchmany(MOST_ROWS)
                tables[name] = {
                    "columns": [column[0] for column in found.description],
                    "rows": [["" if cell is None else str(cell) for cell in row] for row in rows],
                }
    return tables


def expanded(data: bytes) -> bytes:
    if data.startswith(DATABASE):
        rows = (row for table in tables_of(data).values() for row in table["rows"])
        return "\n".join(" ".join(row) for row in rows).encode()
    if data.startswith(b"BZh"):
        import bz2

        return bz2.BZ2Decompressor().decompress(data, BUDGET_BYTES)
    if data.startswith(b"\xfd"):
        import lzma

        return lzma.LZMADecompressor(memlimit=1 << 27).decompress(data, BUDGET_BYTES)
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, BUDGET_BYTES)


def unpacked(data: bytes) -> Iterator[bytes]:
    """An archive may stand anywhere, as it does in a form's upload or in a tar file."""
    for _, mark in zip(range(MOST_RUNS), PACKED.finditer(data), strict=False):
        # Each library has errors of its own for what is damaged.
        with contextlib.suppress(Exception):
            yield expanded(data[mark.start() :])
    if b"PK\x05\x06" in data:
        import zipfile

        with contextlib.suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist()[:MOST_RUNS]:
                yield archive.open(name).read(BUDGET_BYTES)


def readings(text: bytes) -> Iterator[bytes]:
    """A run may begin with letters that are not part of it, so each alignment is tried."""
    for run in BASE64.findall(text)[:MOST_RUNS]:
        for whole in {b"".join(run.split()), b"".join(run.split()[1:])}:
            for letters in (whole[skip:] for skip in range(4)):
                letters += b"A" * (-len(letters) % 4)
                yield base64.b64decode(letters.replace(b"-", b"+").replace(b"_", b"/"))
    for run in HEX.findall(text)[:MOST_RUNS]:
        digits = re.sub(rb"[\s.:]", b"", run).decode()
        yield from (bytes.fromhex(digits), bytes.fromhex(digits[1:-1]))
    for run in BASE32.findall(text)[:MOST_RUNS]:
        letters = b"".join(run.split())
        yield base64.b32decode(letters + b"A" * (-len(letters) % 8))


def decoded(data: bytes) -> Iterator[bytes]:
    text = data[:SEARCHED_BYTES]
    for reading in readings(text):
        is_text = len(reading.translate(None, TEXT)) * 5 < len(reading)
        if is_text or PACKED.search(reading) or b"PK\x05\x06" in reading:
            yield reading
    if re.search(rb"%[0-9A-Fa-f]{2}", text):
        yield unquote_to_bytes(text.replace(b"+", b" "))
    if b"\\n" in text:
        yield text.replace(b"\\n", b"\n").replace(b"\\t", b"\t").replace(b"\\/", b"/")


def texts_within(data: bytes) -> str:
    """All that can be read in some bytes, besides the bytes themselves."""
    found: dict[bytes, None] = {}
    layer, budget = [data], BUDGET_BYTES
    for _ in range(DEEPEST):
        outer, layer = layer, []
        for inner in (own for part in outer for way in (unpacked, decoded) for own in way(part)):
            if budget <= 0:
                break
            budget -= len(inner)
            if inner not in found and inner != data:
                found[inner] = None
                layer.append(inner)
    return re.sub(rb"\0+", b"\n", b"\n".join(found)).decode(errors="replace")
