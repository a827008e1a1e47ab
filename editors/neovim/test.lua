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

-- The manual's second block names a table, and takes effect in a new server.
client:stop()
expect("the first server's exit", 0, function()
  return #vim.lsp.get_clients()
end)
assert(loadstring(manual:match("```lua\n.-```.-```lua\n(.-)```")))()
local folder = vim.fn.tempname()
vim.fn.mkdir(folder .. "/.git", "p")
vim.fn.mkdir(folder .. "/data")
local rows = { "debt,defaulted" }
for debt = 0, 99 do
  table.insert(rows, ("%d,%s"):format(debt, debt >= 60))
end
vim.fn.writefile(rows, folder .. "/data/loans.csv")
vim.fn.writefile({ "input debt: number.", "output bad: bool.", "bad if debt >= 20." }, folder .. "/credit.rules")
vim.cmd.edit({ folder .. "/credit.rules", bang = true })

local function hints()
  return vim.tbl_map(function(it)
    return it.inlay_hint.label
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end
expect("a rule's hits and precision", { "80 hits, 50.0% precision" }, hints)
expect("a finding", { "W311 20" }, diagnostics)
go(3, "20")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return not action.title:find("Allow")
  end,
})
expect("the finding's quick fix", "bad if debt >= 60.", line(3))
expect("the hints after it", { "40 hits, 100.0% precision" }, hints)
expect("no finding after it", {}, diagnostics)

vim.fn.delete(folder .. "/data/loans.csv")
vim.cmd("silent write")
expect("a table that has gone", true, function()
  local first = vim.diagnostic.get(0)[1]
  return first and first.message:find("cannot read .*loans.csv") ~= nil
end)
expect("no hints without it", {}, hints)

vim.lsp.get_clients({ name = "kbann" })[1]:stop()
expect("the server's exit", 0, function()
  return #vim.lsp.get_clients()
end)
