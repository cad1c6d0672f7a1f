"""Bring a Label Studio project up to date: its template column, its tabs and its flags.

LABEL_STUDIO_URL=http://localhost:8080 LABEL_STUDIO_API_KEY=... python examples/connect.py project:7
"""

import sys

from ls_tempura.sources.opening import open_source

project = open_source(sys.argv[1])
project.resume()
print(*project.push(project.analysis()).lines, sep="\n")
print(f"See {project.url}")
