-- Notes the settings that the sweep needs, so that they outlast an endpoint's removal.
-- ARGV: for each configured endpoint its name, and "HISTORY_MS HISTORY_BYTES DEDUP_MS".
-- Returns the name of each other endpoint that has unfinished or dead events, and their number.
write_even_if_full()
local is_configured, names, unfinished = {}, {}, {}
for i = 1, #ARGV, 2 do
  is_configured[ARGV[i]], names[#names + 1] = true, ARGV[i]
  if call('HGET', store .. 'settings', ARGV[i]) ~= ARGV[i + 1] then
    call('HSET', store .. 'settings', ARGV[i], ARGV[i + 1])
    call('SADD', store .. 'endpoints', ARGV[i]) -- Commands know its name until it is purged.
  end
end
call('HSET', store .. 'meta', 'configured', table.concat(names, ' ')) -- `purge` refuses these.

for _, name in ipairs(call('SMEMBERS', store .. 'endpoints')) do
  local count = 0
  use_endpoint(name)
  for _, state in ipairs(is_configured[name] and {} or STATES) do
    count = count + (not IS_HISTORY[state] and tonumber(redis.pcall('ZCARD', endpoint .. state)) or 0)
  end
  if count > 0 then
    unfinished[#unfinished + 1] = { name, count }
  end
end
return unfinished
