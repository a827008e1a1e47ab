-- Edits a theory in a real Neovim, set up by the very lines that the manual gives.
-- From the repository's root, with kbann on the PATH: nvim --clean --headless -l editors/neovim/test.lua

local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
assert(loadstring(manual:match("```lua\n(.-)```")))()

local function expect(what, wanted, get)
  local met = vim.wait(30000, function()
    return vim.deep_equal(get(), wanted)
  end, 10)
  assert(met, ("%s: wanted %s, got %s"):format(what, vim.inspect(wanted), vim.inspect(get())))
  io.stdout:write("ok: ", what, "\n")
end

local function line(number)
  return function()
    return vim.fn.getline(number)
  end
end

--- Puts the cursor on the first `text` in a line.
local function go(number, text)
  vim.api.nvim_win_set_cursor(0, { number, vim.fn.getline(number):find(text, 1, true) - 1 })
end

--- Each diagnostic's code, and the text under it.
local function diagnostics()
  return vim.tbl_map(function(it)
    return it.code .. " " .. vim.fn.getline(it.lnum + 1):sub(it.col + 1, it.end_col)
  end, vim.diagnostic.get(0))
end

--- One field of each item that a request lists.
local function listed(request, field)
  local found
  request({
    on_list = function(list)
      found = vim.tbl_map(function(item)
        return item[field]
      end, list.items)
    end,
  })
  return function()
    return found
  end
end

local path = vim.fn.tempname() .. ".rules"
vim.fn.writefile({
  "input age: number.",
  'input mood: {calm, "💙 blue"}.',
  "output risk: bool.",
  'risk if mood = "💙 blue" and odl.',
  "old if age > 65.",
}, path)
vim.cmd.edit(path)
expect("an error after a wide character", { "E101 odl" }, diagnostics)
local client = vim.lsp.get_clients({ name = "kbann" })[1]

vim.api.nvim_buf_set_text(0, 3, #vim.fn.getline(4) - 4, 3, #vim.fn.getline(4) - 1, { "olde" })
expect("an error as it is typed", { "E101 olde" }, diagnostics)
go(4, "olde")
vim.lsp.buf.code_action({ apply = true })
expect("a quick fix", 'risk if mood = "💙 blue" and old.', line(4))
expect("no error once it is fixed", {}, diagnostics)

go(4, "old")
expect("the definition", { 5 }, listed(vim.lsp.buf.definition, "lnum"))
local function references(options)
  vim.lsp.buf.references(nil, options)
end
expect("the references", { 4, 5 }, listed(references, "lnum"))
expect("the outline", { 1, 2, 3, 4, 5 }, listed(vim.lsp.buf.document_symbol, "lnum"))
expect("a predicate's colour", "function", function()
  local tokens = vim.lsp.semantic_tokens.get_at_pos(0, 3, vim.fn.col(".") - 1)
  return tokens and tokens[1] and tokens[1].type
end)

vim.lsp.buf.hover()
expect("hover", true, function()
  return vim.iter(vim.api.nvim_list_bufs()):any(function(buffer)
    local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
    return buffer ~= vim.api.nvim_get_current_buf() and vim.list_contains(lines, "old if age > 65.")
  end)
end)

vim.lsp.buf.rename("of age")
expect("a renamed use", 'risk if mood = "💙 blue" and `of age`.', line(4))
expect("a renamed rule", "`of age` if age > 65.", line(5))

vim.api.nvim_buf_set_lines(0, 5, 5, false, { "risk if mood = " })
local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 5, character = 15 } }
local offered = client:request_sync("textDocument/completion", place, 30000, vim.fn.bufnr()).result
expect("values in a broken statement", { "calm", "💙 blue" }, function()
  return vim.tbl_map(function(item)
    return item.label
  end, offered)
end)

vim.api.nvim_buf_set_lines(0, 5, 6, false, { "spare   if age>1." })
expect("a lint", { "W206 spare" }, diagnostics)
vim.lsp.buf.format({ timeout_ms = 30000 })
expect("formatting", "spare if age > 1.", line(6))

client:stop()
expect("the server's exit", 0, function()
  return #vim.lsp.get_clients()
end)
