import subprocess
import sys

import ls_tempura


def test_every_public_name_is_found():
    assert [getattr(ls_tempura, name).__name__ for name in dir(ls_tempura)] == sorted(ls_tempura.__all__)


def test_analysing_a_table_imports_neither_diagnostics_nor_label_studio():
    ls_tempura.analyze(["a"])  # caches its language, as the detector's library imports requests
    code = "import sys, ls_tempura; ls_tempura.analyze(['a']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "ls_tempura.analysis.analysis" in modules
    assert {"ls_tempura.diagnostics", "ls_tempura.studio", "requests", "httpx", "inflect"}.isdisjoint(modules)
