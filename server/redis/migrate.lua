-- One step of the migration from format 1. Every step is atomic and notes where the next begins, so
-- any receiver or command may go on after any other. Returns the format that the store now has.
--
-- Events and ids stay as they are. What changes is where pauses are kept, and the accounts.
--include ids.values.lua
local meta = store .. 'meta'

local function move_control()
  if redis.pcall('HEXISTS', endpoint .. 'control', 'paused') == 1 then
    call('HSET', endpoint .. 'flags', 'paused', '1')
  end
  call('SET', endpoint .. 'control', 'format 2')
  call('DEL', endpoint .. 'stream')
end

-- A receiver of format 1 checks the format only as it connects. One that is connected already fails
-- on these keys before it changes anything, and keeps its deliveries in its spool.
local function shut_out_format_1()
  local last = call('HGET', meta, 'position')
  if tonumber(last) then
    call('HSET', meta, 'last_position', last)
  end
  call('HSET', meta, 'format', '1 to 2', 'position', 'format 2', 'cursor', '0')
  for _, name in ipairs(call('SMEMBERS', store .. 'endpoints')) do
    use_endpoint(name)
    move_control()
    for _, state in ipairs(STATES) do
      if (tonumber(redis.pcall('ZCARD', endpoint .. state)) or 0) > 0 then
        call('RPUSH', store .. 'uncounted', name .. ' ' .. state .. ' 0')
      end
    end
  end
end

local function count_events(work)
  local name, state, rank = work:match('^(%S+) (%a+) (%d+)$')
  use_endpoint(name)
  local tokens = call('ZRANGE', endpoint .. state, rank, digits(rank + 4999))
  local succeeded, bytes = pcall(weight_of_all, tokens)
  if succeeded then
    charge(bytes)
    charge(IS_HISTORY[state] and bytes or 0, 'history')
  end
  if #tokens == 5000 then
    call('LPUSH', store .. 'uncounted', name .. ' ' .. state .. ' ' .. digits(rank + #tokens))
  end
end

-- An endpoint may have been paused before it had any event, so this looks for those too.
local function count_ids(cursor)
  local counts = {}
  cursor = scan_keys(cursor, false, function(key, kind)
    if kind == 'id' or kind == 'guard' then
      local hours = endpoint_name() .. ' ' .. math.ceil(math.max(call('PTTL', key), 0) / 3600000)
      counts[hours] = (counts[hours] or 0) + 1
    elseif kind == 'control' then
      move_control()
    end
  end)
  for hours, count in pairs(counts) do
    use_endpoint(hours:match('^%S+'))
    charge(count, 'ids')
    expect_expiry(count, hours:match('%d+$') * 3600000)
  end
  if cursor == '0' then
    call('HDEL', meta, 'cursor')
    call('HSET', meta, 'format', '2')
  else
    call('HSET', meta, 'cursor', cursor)
  end
end

local format = redis.pcall('HGET', meta, 'format')
if type(format) == 'table' and format.err:find('WRONGTYPE') then
  return redis.error_reply('WRONGTYPE another program has written over the key ' .. meta .. '. Delete that key.')
elseif type(format) == 'table' then
  return format
elseif not format or format == '1' then
  write_even_if_full()
  shut_out_format_1()
  -- The store is new, or it has lost only this key and must not be counted twice.
  if not format and (call('EXISTS', store .. 'endpoints') == 0 or call('EXISTS', store .. 'accounts') == 1) then
    call('DEL', store .. 'uncounted')
    call('HDEL', meta, 'cursor')
    call('HSET', meta, 'format', '2')
  end
elseif format == '1 to 2' then
  write_even_if_full()
  local work = call('LPOP', store .. 'uncounted')
  if work then
    count_events(work)
  else
    count_ids(call('HGET', meta, 'cursor'))
  end
end
return call('HGET', meta, 'format')
