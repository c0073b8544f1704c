"""git's objects as bytes: their ids, their loose form, and trees with files replaced. No I/O."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from crook.actors.adapters.git.runner import MissingObjects
from crook.actors.support.paths import lineage

TREE, GITLINK = "040000", "160000"
ABSENT = "000000"


class Node(NamedTuple):
    """What a tree holds at one path."""

    mode: str
    object_id: str

    @property
    def is_blob(self) -> bool:
        """Whether it is a file or a symlink."""
        return self.mode not in (TREE, GITLINK)


class Difference(NamedTuple):
    """A path's node in two trees. None where it has none."""

    path: str
    old: Node | None
    new: Node | None


class Object(NamedTuple):
    kind: str
    content: bytes

    def stored(self) -> bytes:
        return b"%s %d\0%s" % (self.kind.encode(), len(self.content), self.content)

    def id_like(self, other_id: str) -> str:
        """Its id, in the repo that `other_id` is from."""
        return hashlib.new(hash_name(other_id), self.stored(), usedforsecurity=False).hexdigest()


def hash_name(object_id: str) -> str:
    return "sha1" if len(object_id) == 40 else "sha256"


def loose_files(objects: Mapping[str, Object]) -> dict[str, bytes]:
    """The files that hold these objects, by their paths in a git directory."""
    return {
        f"objects/{name[:2]}/{name[2:]}": zlib.compress(one.stored(), level=0)
        for name, one in objects.items()
    }


def folders_of(path: str) -> list[str]:
    """The folders that a path is in, nearest first, without the root."""
    return lineage(path)[1:-1]


def parse_batch(output: bytes) -> Iterator[Object]:
    """Parse `git cat-file --batch`. Raises MissingObjects at an object that the repo lacks."""
    at = 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        match output[at:start].decode().split():
            case [_, kind, size]:
                at = start + int(size) + 1
                yield Object(kind, output[start : at - 1])
            case _:
                raise MissingObjects("This clone lacks some of the files.")


def parse_differences(listing: str) -> list[Difference]:
    """Parse `git diff-tree --raw -z --no-renames`."""
    fields, found = listing.split("\0"), []
    for meta, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old, new, _ = meta.lstrip(":").split()
        before = None if old_mode == ABSENT else Node(old_mode, old)
        found.append(Difference(path, before, None if new_mode == ABSENT else Node(new_mode, new)))
    return found


def parse_nodes(listing: str) -> dict[str, Node]:
    """Parse `git ls-tree -z`."""
    rows = (row.partition("\t") for row in listing.split("\0") if row)
    return {path: Node(*meta.split()[::2]) for meta, _, path in rows}


def trees_with(
    nodes: Mapping[str, Node], changes: Mapping[str, Node | None], like: str
) -> tuple[str, dict[str, Object]]:
    """Apply changes to a tree. Returns the new root's id, and each tree that had to be made.

    `nodes` has all that is in the root and in each changed path's folders. None deletes a file.
    """
    folders: dict[str, dict[str, Node]] = {"": {}}
    folders |= {folder: {} for path in changes for folder in folders_of(path)}
    kept = {path: node for path, node in nodes.items() if node.mode != TREE or path not in folders}
    for path, node in {**kept, **changes}.items():
        folder, name = os.path.split(path)
        if node and folder in folders:
            folders[folder][name] = node
    made: dict[str, Object] = {}
    for folder in sorted(folders, key=len, reverse=True):  # The root comes last.
        if folder and not folders[folder]:
            continue
        tree = _tree_of(folders[folder].items())
        made[object_id := tree.id_like(like)] = tree
        if folder:
            parent, name = os.path.split(folder)
            folders[parent][name] = Node(TREE, object_id)
    return object_id, made


def _tree_of(nodes: Iterable[tuple[str, Node]]) -> Object:
    def order(row: tuple[str, Node]) -> bytes:
        return os.fsencode(row[0] + "/" * (row[1].mode == TREE))

    rows = (
        os.fsencode(f"{mode.lstrip('0')} {name}\0") + bytes.fromhex(object_id)
        for name, (mode, object_id) in sorted(nodes, key=order)
    )
    return Object("tree", b"".join(rows))


def commit_of(tree: str, parents: Iterable[str], label: str, time: int) -> Object:
    """A commit that stands in for another. The label keeps apart two with the same tree."""
    people = (f"{role} crook <> {time} +0000" for role in ("author", "committer"))
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents), *people, "", label, ""]
    return Object("commit", "\n".join(lines).encode())
