-- One step of a search for ids that are remembered while their events are no longer held.
-- ARGV: a cursor. Returns the next cursor, then for each such id the milliseconds that it has left.
local pattern = endpoint:gsub('[%[%]*?\\]', '\\%0') .. 'id:*'
local page = call('SCAN', ARGV[1], 'MATCH', pattern, 'COUNT', '1000')
local found = { page[1] }
for _, key in ipairs(page[2]) do
  local token = call('GET', key)
  if token and call('HEXISTS', endpoint .. 'events', token) == 0 then
    found[#found + 1] = call('PTTL', key)
  end
end
return found
