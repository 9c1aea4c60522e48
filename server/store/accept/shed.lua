-- Makes room in a full Redis: drops the oldest history of whichever endpoint keeps the most.
-- Returns how many events that was.
local SHED_BYTES = 1048576

write_even_if_full()
local largest, largest_bytes = nil, 0
for _, name in ipairs(call('SMEMBERS', store .. 'endpoints')) do
  local keys = store .. '{' .. name .. '}:'
  local bytes = tonumber(call('HGET', keys .. 'control', 'history_bytes') or 0)
  if bytes > largest_bytes and call('EXISTS', keys .. 'history') == 1 then
    largest, largest_bytes = keys, bytes
  end
end
if not largest then
  return 0
end
endpoint = largest
return trim_history(math.huge, largest_bytes - SHED_BYTES)
