-- One step of a scan for ids and guards. ARGV: the cursor, and a purpose. 'read' lists those of every
-- endpoint, 'forget' deletes them, and 'orphans' lists this endpoint's ids whose events are gone.
-- Returns { the next cursor, { "ENDPOINT}:KIND:DIGEST", value, ms left }... }.
--include ids.values.lua
local purpose, found = ARGV[2], { '0' }
found[1] = scan_keys(ARGV[1], purpose == 'orphans', function(key, kind)
  if purpose == 'forget' and kind == 'id_expiry' then
    call('DEL', key)
  elseif kind ~= 'id' and kind ~= 'guard' then
    return
  elseif purpose == 'forget' then
    call('DEL', key)
    call('HDEL', store .. 'accounts', endpoint_name() .. ' ids')
  else
    local value = redis.pcall('GET', key) -- A key of another type is no id.
    if type(value) == 'string' and (purpose == 'read' or (kind == 'id' and not token_of_id(value))) then
      found[#found + 1] = { key:sub(#store + 2), value, call('PTTL', key) }
    end
  end
end)
return found
