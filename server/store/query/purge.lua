-- One step of a scan that deletes an endpoint's keys. ARGV: the cursor, and 1 if the pass before this
-- one found none. The store then forgets the name, which comes last so that a purge can be repeated.
-- Returns { the next cursor, keys deleted }.
--include ids.values.lua
local name, deleted = endpoint_name(), 0
write_even_if_full()
call('HDEL', store .. 'accounts', name .. ' events', name .. ' history', name .. ' ids', name .. ' arrived_ms')
if ARGV[2] == '1' then
  call('HDEL', store .. 'settings', name)
  call('SREM', store .. 'endpoints', name)
  for _, field in ipairs(redis.pcall('HKEYS', store .. 'problems')) do
    if field:sub(1, #name + 1) == name .. ' ' then
      call('HDEL', store .. 'problems', field)
    end
  end
  for _, field in ipairs(redis.pcall('HKEYS', store .. 'alerts')) do
    if field:match(' (.*)') == name then
      call('HDEL', store .. 'alerts', field)
    end
  end
  for _, entry in ipairs(redis.pcall('XRANGE', store .. 'news', '-', '+')) do
    if (' ' .. entry[2][2] .. ' '):find(' ' .. name .. ' ', 1, true) then
      call('XDEL', store .. 'news', entry[1])
    end
  end
  return { 0, 0 }
end
local cursor = scan_keys(ARGV[1], true, function(key)
  deleted = deleted + call('UNLINK', key)
end)
return { cursor, deleted }
