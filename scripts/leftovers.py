"""What a tracer could leave behind: BPF objects, probes and processes."""

import contextlib
import ctypes
import errno
import os
import re
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
SYS_BPF = {"x86_64": 321, "aarch64": 280}.get(os.uname().machine, 386)
GET_NEXT_ID = {"prog": 11, "map": 12, "link": 31}
GONE = (FileNotFoundError, ProcessLookupError, PermissionError)

BpfObject = tuple[str, int]


def bpf_objects(pid: int) -> set[BpfObject]:
    """Those that the process holds: other tracers may be running too."""
    found: set[BpfObject] = set()
    with contextlib.suppress(*GONE):
        for info in Path(f"/proc/{pid}/fdinfo").iterdir():
            with contextlib.suppress(*GONE):
                ids = re.findall(r"^(prog|map|link)_id:\s*(\d+)", info.read_text(), re.MULTILINE)
                found.update((kind, int(number)) for kind, number in ids)
    return found


def still_loaded(objects: set[BpfObject]) -> set[BpfObject]:
    def exists(kind: str, number: int) -> bool:
        attr = (ctypes.c_uint32 * 3)(number - 1)
        if LIBC.syscall(SYS_BPF, GET_NEXT_ID[kind], attr, ctypes.sizeof(attr)) == 0:
            return bool(attr[1] == number)
        if ctypes.get_errno() != errno.ENOENT:
            raise OSError(ctypes.get_errno(), "cannot list BPF objects")
        return False

    return {each for each in objects if exists(*each)}


def patched_files(pid: int) -> set[str]:
    """The files whose code differs in the process, as it does under a probe."""
    patched = set()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access, offset, _, inode, *path = line.split(maxsplit=5)
            if "x" not in access or inode == "0":
                continue
            start, end = (int(address, 16) for address in span.split("-"))
            with open(f"/proc/{pid}/map_files/{start:x}-{end:x}", "rb") as file:
                code = os.pread(file.fileno(), end - start, int(offset, 16))
            if os.pread(memory.fileno(), len(code), start) != code:
                patched.add(path[0])
    return patched


def state_of(pid: int) -> str:
    """The letter that ps shows, or X."""
    with contextlib.suppress(*GONE):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    return "X"


def descendants(pid: int) -> list[int]:
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(*GONE):
            stat = Path(f"/proc/{name}/stat").read_bytes()
            parents[int(name)] = int(stat.rpartition(b")")[2].split()[1])
    family = [pid]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == member)
    return family[1:]
