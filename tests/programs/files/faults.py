"""Each case has a fault in its use of the folder that it is given. With "repaired", it follows the advice."""

import io
import os
import sys
import zipfile

case, folder, is_repaired = sys.argv[1], sys.argv[2], "repaired" in sys.argv[3:]
os.chdir(folder)


def many_files():
    if is_repaired:
        with open("all.zip", "wb", buffering=1 << 20) as file:
            memory = io.BytesIO()
            with zipfile.ZipFile(memory, "w") as archive:
                for number in range(250):
                    archive.writestr(f"{number}.txt", "x")
            file.write(memory.getvalue())
        return
    for number in range(250):
        os.close(os.open(f"{number}.txt", os.O_CREAT | os.O_WRONLY))  # many-files


def missing_names():
    names = set(os.listdir()) if is_repaired else None
    for name in (f"{number}.done" for number in range(400)):
        assert not (name in names if is_repaired else os.path.exists(name))  # missing-names


def syncs():
    with open("log", "w") as log:
        for step in range(60):
            print(step, file=log)
            if not is_repaired or step == 59:
                log.flush()
                os.fsync(log)  # syncs


def small_requests():
    with open("records", "wb", buffering=1 << 20 if is_repaired else 0) as file:
        for _ in range(600):
            file.write(bytes(2000))  # small-requests


def repeated_reads():
    def load():
        with open("table", "rb") as file:
            return file.read()  # repeated-reads

    with open("table", "wb") as file:
        file.write(bytes(1 << 20))
    kept = load()
    for _ in range(10):
        assert len(kept if is_repaired else load()) == 1 << 20


globals()[case.replace("-", "_")]()
