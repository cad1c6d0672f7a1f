"""Importing any module of the package changes no global state."""

import subprocess
import sys

# Our dependencies have side effects of their own, so they are imported before the first look.
SCRIPT = """
import atexit, codecs, csv, gc, importlib, locale, logging, mimetypes, os, random, signal, socket, sys, threading
import warnings
from unittest import mock

import numpy, pandas, spacy, yaml

from tests.test_architecture import PACKAGE, PARTS, imports

for name in {".".join(name) for part in PARTS for name in imports(part) if name[0] != "ls_tempura"}:
    try:
        importlib.import_module(name)
    except ImportError:  # the last name is not a module's
        importlib.import_module(name.rpartition(".")[0])
codecs.register = codecs.register_error = registering = mock.Mock()


def state():
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "environment": dict(os.environ),
        "warnings": list(warnings.filters),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "logging": {
            one.name: (one.level, [*one.handlers], [*one.filters])
            for one in loggers
            if isinstance(one, logging.Logger) and (one.level or one.handlers or one.filters)
        },
        "spacy": spacy.util.catalogue.REGISTRY.copy(),
        "extensions": [dict(spacy.tokens.underscore.Underscore.get_state()[kind]) for kind in range(3)],
        "signals": [signal.getsignal(number) for number in signal.Signals],
        "threads": threading.active_count(),
        "atexit": atexit._ncallbacks(),
        "sys": ([*sys.path], sys.getrecursionlimit(), sys.excepthook, sys.stdout, os.getcwd()),
        "csv": (csv.field_size_limit(), csv.list_dialects()),
        "codecs": registering.call_count,
        "mimetypes": dict(mimetypes.types_map),
        "locale": locale.setlocale(locale.LC_ALL),
        "socket": socket.getdefaulttimeout(),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist()),
        "numpy": (numpy.geterr(), numpy.get_printoptions()),
        "pandas": repr(pandas.options.d),
        "yaml": [dict(dumper.yaml_representers) for dumper in (yaml.Dumper, yaml.SafeDumper)],
    }


before = state()
for file in sorted(PACKAGE.rglob("*.py")):
    name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    importlib.import_module(name)
    for kind, value in (after := state()).items():
        if value != before[kind]:
            print(f"Importing {name} changes: {kind}")
    before = after
"""


def test_importing_changes_no_global_state(pytestconfig):
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
