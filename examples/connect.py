"""Bring a Label Studio project up to date: its template column, its tabs and its flags.

LABEL_STUDIO_URL=http://localhost:8080 LABEL_STUDIO_API_KEY=... python examples/connect.py project:7
"""

import sys

import ls_tempura

project = ls_tempura.open(sys.argv[1])
print(*project.sync().lines, sep="\n")
print(f"See {project.url}")
