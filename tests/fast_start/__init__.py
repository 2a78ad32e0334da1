"""All the tuning of a test run, as a pytest plugin. None of it changes what is run or compared."""

import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from jupyter_client.provisioning import KernelProvisionerFactory

from tests.fast_start.forked_kernels import ForkedKernels, ForkServer

# More than there are cores, since a worker spends half of its time waiting for a kernel's next message.
WORKERS = 4

# nbformat imports jsonschema, which spends a second on a parser for internationalised addresses if this optional
# package is there. Notebooks have no such field, and None in sys.modules is how Python marks a module absent.
sys.modules["rfc3987_syntax"] = None


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers(config):
    """A file is never split between workers, so one file needs none."""
    paths = {Path(argument.partition("::")[0]) for argument in config.args}
    return 0 if len(paths) == 1 and paths.pop().is_file() else WORKERS


def pytest_configure(config):
    if sys.platform != "linux":  # Windows cannot fork, and on macOS it is unsafe: there, kernels start as usual
        return
    ForkedKernels.server = ForkServer(getattr(config, "workerinput", {}).get("fork_server"))
    config.add_cleanup(ForkedKernels.server.stop)
    factory = KernelProvisionerFactory.instance()
    factory.provisioners["forked"] = EntryPoint("forked", f"{ForkedKernels.__module__}:ForkedKernels", "")
    factory.default_provisioner_name = "forked"


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """The workers share one fork server."""
    if ForkedKernels.server:
        node.workerinput["fork_server"] = ForkedKernels.server.start()
