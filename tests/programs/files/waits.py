"""Waits for half a second on each kind of object."""

import fcntl
import socket
import subprocess
import threading

with open("guard.lock", "w") as first, open("guard.lock") as second:
    fcntl.flock(first, fcntl.LOCK_EX)
    threading.Timer(0.5, fcntl.flock, [first, fcntl.LOCK_UN]).start()
    fcntl.flock(second, fcntl.LOCK_EX)  # lock

with subprocess.Popen(["sleep", "0.5"], stdout=subprocess.PIPE) as child:
    child.stdout.read()  # pipe

with socket.create_server(("127.0.0.1", 0)) as server:
    client = socket.create_connection(server.getsockname())
    threading.Timer(0.5, server.accept()[0].close).start()
    client.recv(1)  # socket
    print(server.getsockname()[1], child.pid)
