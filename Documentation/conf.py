# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds the manual outside a kernel tree. See tools/testing/manual.sh."""

project: str = "shca"
extensions: list[str] = ["kerneldoc"]
highlight_language: str = "none"
html_show_copyright: bool = False
