import argparse
import asyncio
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tornado.netutil import bind_sockets

from scripts import serve
from scripts.serve.questions import SLOTS
from scripts.serve.server import addresses, serving
from scripts.site import OUTPUT, is_built
from toolcall_lab.errors import CourseError
from toolcall_lab.local import local_model
from toolcall_lab.settings.local import LocalServer


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.serve", description=serve.__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=OUTPUT, help="the built site (default: build/site)")
    parser.add_argument("--local", action="store_true", help="answer what was not recorded with the local model")
    parser.add_argument("--host", default="0.0.0.0", help="the address to listen on (default: all)")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    options = parser.parse_args(arguments)
    if not is_built(options.folder):
        sys.exit(f"{options.folder} holds no site. Build it with: python -m scripts.site")
    if not 0 <= options.port < 65536:
        parser.error("--port must be between 0 and 65535")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            sockets = [stack.enter_context(each) for each in bind_sockets(options.port, options.host, backlog=1024)]
        except OSError as error:
            sys.exit(f"Cannot listen on {options.host}:{options.port}: {error.strerror}. Try another --port or --host.")
        try:
            model = stack.enter_context(local_model(SLOTS)) if options.local else None
            if model:
                print(f"Loading {model.name}...", flush=True)
                model.wait()
        except CourseError as error:
            sys.exit(str(error))
        asyncio.run(_serve(sockets, options.host, options.folder, model))


async def _serve(sockets: list[socket.socket], host: str, folder: Path, model: LocalServer | None) -> None:
    async with serving(sockets, folder, model):
        print("Give the class this address:", *addresses(host, sockets[0].getsockname()[1]), sep="\n  ")
        print(f"{model.name} answers their own questions." if model else "The site only replays. See --local.")
        print("Ctrl+C stops the server.", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    main()
