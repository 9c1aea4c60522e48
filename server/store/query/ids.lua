-- One step of a scan for ids and guards. ARGV: the cursor, and a purpose. 'read' lists those of every
-- endpoint, 'forget' deletes them, and 'orphans' lists this endpoint's ids whose events are gone.
-- Returns { the next cursor, { "ENDPOINT}:KIND:DIGEST", value, ms left }... }.
local purpose, start = ARGV[2], store .. '{'
local pattern = purpose == 'orphans' and endpoint:gsub('[%[%]*?\\]', '\\%0') .. 'id:*' or start .. '*'
local step = call('SCAN', ARGV[1], 'MATCH', pattern, 'COUNT', '500')
local found = { step[1] }
for _, key in ipairs(step[2]) do
  local name = key:sub(#start + 1)
  local kind = name:match('^[^}]*}:(%a+):')
  if kind == 'id' or kind == 'guard' then
    if purpose == 'forget' then
      call('DEL', key)
    elseif purpose == 'read' or call('HEXISTS', endpoint .. 'events', call('GET', key) or '0') == 0 then
      found[#found + 1] = { name, call('GET', key) or '0', call('PTTL', key) }
    end
  end
end
return found
