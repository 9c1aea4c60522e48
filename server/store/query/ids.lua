-- One step of a scan for ids and guards. ARGV: the cursor, and a purpose. 'read' lists those of every
-- endpoint, 'forget' deletes them, and 'orphans' lists this endpoint's ids whose events are gone.
-- Returns { the next cursor, "ENDPOINT}:KIND:DIGEST", value, ms left, "ENDPOINT}:... }.
--include ids.values.lua
local purpose, keys = ARGV[2], {}
local found = { scan_keys(ARGV[1], purpose == 'orphans', function(key, kind)
  if purpose == 'forget' and kind == 'id_expiry' then
    call('DEL', key)
  elseif kind ~= 'id' and kind ~= 'guard' then
    return
  elseif purpose == 'forget' then
    call('DEL', key)
    call('HDEL', store .. 'accounts', endpoint_name() .. ' ids')
  elseif purpose == 'read' or kind == 'id' then
    keys[#keys + 1] = key
  end
end) }

for i, value in ipairs(keys[1] and call('MGET', unpack(keys)) or {}) do -- A key of another type is no id.
  if value and (purpose == 'read' or not token_of_id(value)) then
    local n = #found
    found[n + 1], found[n + 2], found[n + 3] = keys[i]:sub(#store + 2), value, call('PTTL', keys[i])
  end
end
return found
