from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from teeter.envs.files import replacing, write_whole


def test_threads_that_write_into_one_folder_each_get_their_own_file(tmp_path):
    names, all_writing = [f"{number}.txt" for number in range(4)], Barrier(4)

    def write(name):
        with replacing(tmp_path / name) as scratch:
            scratch.write_text(name)
            all_writing.wait(30)

    with ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(write, names))
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {n: n for n in names}


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(OSError, match=r"cannot write .*a\.txt"):
        write_whole(tmp_path / "taken" / "a.txt", b"")
