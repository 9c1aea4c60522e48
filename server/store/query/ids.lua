-- One step of a scan for the ids and guards of every endpoint. ARGV: the cursor, and 'read' or
-- 'forget'. Returns { the next cursor, { "ENDPOINT}:KIND:DIGEST", value, ms left }... }.
local start = store .. '{'
local step = call('SCAN', ARGV[1], 'MATCH', start .. '*', 'COUNT', '500')
local found = { step[1] }
for _, key in ipairs(step[2]) do
  local name = key:sub(#start + 1)
  local kind = name:match('^[^}]*}:(%a+):')
  if kind == 'id' or kind == 'guard' then
    if ARGV[2] == 'forget' then
      call('DEL', key)
    else
      found[#found + 1] = { name, call('GET', key) or '0', call('PTTL', key) }
    end
  end
end
return found
