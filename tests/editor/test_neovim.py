"""The manual's set-up, in a real editor."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.command import LEAK, REPOSITORY, process, reported, write

SESSION = """
local function codes() return vim.tbl_map(function(each) return each.code end, vim.diagnostic.get(0)) end
local function wait(condition) assert(vim.wait(300000, condition, 50), "nothing came") end
vim.cmd.edit("store.py")
wait(function() return #codes() > 0 end)

vim.api.nvim_buf_set_lines(0, 4, 5, true, { '    "é😀"; return chromadb.PersistentClient("data")' })
wait(function() return (vim.diagnostic.get(0)[1] or {}).col == #'    "é😀"; return ' end)
local seen = { codes = codes() }
vim.api.nvim_win_set_cursor(0, { 5, 30 })
local client = vim.lsp.get_clients()[1]
local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
seen.hover = client:request_sync("textDocument/hover", place, 300000).result.contents.value

vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait(function() return #codes() == 0 end)
vim.cmd("silent wall")
io.stdout:write(vim.json.encode(seen))
"""


@pytest.mark.skipif(shutil.which("nvim") is None, reason="Neovim isn't installed")
def test_a_leak_is_shown_explained_and_fixed(here, tmp_path):
    (set_up,) = re.findall(r"```lua\n(.*?)```", (REPOSITORY / "docs/editor.md").read_text(), re.DOTALL)
    write(here, {**LEAK, "pyproject.toml": ""})
    write(tmp_path, {"session.lua": f"vim.cmd('filetype on')\n{set_up}{SESSION}"})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = process("nvim", "--clean", "--headless", "-l", tmp_path / "session.lua", PATH=path, XDG_STATE_HOME=tmp_path)
    assert run.status == 0, run.err
    seen = json.loads(run.out)
    assert (seen["codes"], seen["hover"].startswith("**violation**")) == (["CHR001"], True)
    assert reported() == []
