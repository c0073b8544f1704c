import os

import crook
from crook.ops.daemon.code_stamp import code_stamp


def test_the_stamp_follows_the_code_and_not_what_running_it_leaves(tmp_path, monkeypatch):
    (tmp_path / "ops/__pycache__").mkdir(parents=True)
    (tmp_path / "ops/cli.py").touch()
    (tmp_path / "crook").mkdir()
    (tmp_path / "crook/ops").symlink_to("../ops")
    monkeypatch.setattr(crook, "__file__", str(tmp_path / "crook/__init__.py"))
    before = code_stamp()
    (tmp_path / "ops/__pycache__/cli.pyc").touch()
    (tmp_path / "ops/.#cli.py").symlink_to("an editor's lock")
    assert code_stamp() == before
    os.utime(tmp_path / "ops/cli.py", (0, 0))
    assert code_stamp() != before
