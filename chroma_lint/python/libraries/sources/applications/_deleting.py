"""aiofiles', aioshutil's and send2trash's ways to take something from the disk."""

import os
import shutil


async def remove(path, **options):
    os.remove(path)


async def rename(src, dst, **options):
    os.rename(src, dst)


async def rmtree(path, *arguments, **options):
    shutil.rmtree(path)


async def move(src, dst, **options):
    return shutil.move(src, dst)


def send2trash(paths):
    for path in paths if isinstance(paths, list) else [paths]:
        shutil.rmtree(path)
