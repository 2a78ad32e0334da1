"""Kernels forked from a process that has imported ipykernel and openai, and nothing of the course.

Each is still a new process, with the folder and the environment that it was asked for.
"""

import gc
import importlib
import json
import os
import select
import socket
import socketserver
import subprocess
import sys
import tempfile
from pathlib import Path

from jupyter_client.provisioning import LocalProvisioner

PRELOADED = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "openai.resources.chat.chat",
    "openai.resources.responses.responses",
)
KERNEL_COMMAND = [sys.executable, "-m", "ipykernel_launcher"]


def _read_as_python_starts(environment):
    return {name: value for name, value in environment.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


class ForkServer:
    """The server at this address, or else one that starts when it is first needed."""

    def __init__(self, address=None):
        self.environment = dict(os.environ)
        self._address = address
        self._process = None

    def start(self):
        if not self._address:
            self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
            self._address = str(Path(self._folder.name, "socket"))
            with socket.create_server(self._address, family=socket.AF_UNIX) as listener:
                self._process = subprocess.Popen(
                    [sys.executable, __file__, str(os.getpid())],
                    stdin=listener,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=self.environment,
                    start_new_session=True,
                )
        return self._address

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._folder.cleanup()


class ForkedKernels(LocalProvisioner):
    server = None

    async def launch_kernel(self, cmd, **options):
        environment = options["env"]
        same_python = _read_as_python_starts(environment) == _read_as_python_starts(self.server.environment)
        if cmd[:3] != KERNEL_COMMAND or not same_python:
            return await super().launch_kernel(cmd, **options)
        self.cwd = os.path.abspath(options.get("cwd") or ".")
        self.process = _Kernel(self.server.start(), [cmd[3:], self.cwd, environment])
        self.pid = self.pgid = self.process.pid
        return self.connection_info


class _Kernel:
    """What LocalProvisioner uses of a Popen. A kernel holds its end of the connection for as long as it lives."""

    stdin = stdout = stderr = None

    def __init__(self, address, order):
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(address)
        self._connection.sendall(json.dumps(order).encode() + b"\n")
        self.pid = int(self._connection.recv(32))

    def poll(self):
        return 0 if select.select([self._connection], [], [], 0)[0] else None

    def wait(self):
        self._connection.close()
        return 0

    def send_signal(self, _number):
        """Reached only when the kernel's process group has gone already."""


class _BecomeKernel(socketserver.StreamRequestHandler):
    def handle(self):
        from ipykernel.kernelapp import IPKernelApp

        arguments, folder, environment = json.loads(self.rfile.readline())
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        self.wfile.write(str(os.getpid()).encode())
        sys.argv[1:] = arguments
        IPKernelApp.launch_instance(parent_handle=os.getppid())


def _serve(parent):
    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
        def service_actions(self):
            super().service_actions()
            if os.getppid() != parent:  # pytest was killed. The kernels watch their parent too, and follow.
                sys.exit()

    del sys.path[0]  # this file's folder
    gc.disable()
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()  # or each kernel's collector would walk, and so copy, all that it shares with the server
    gc.enable()
    server = Server("", _BecomeKernel, bind_and_activate=False)
    server.socket = socket.socket(fileno=0)
    server.serve_forever()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
