"""Installs conda-forge packages where micromamba is missing: PREFIX PACKAGE..."""

import asyncio
import sys

import rattler


async def create(prefix: str, packages: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(create(sys.argv[1], sys.argv[2:]))
