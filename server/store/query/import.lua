-- Takes in what a backup holds, for one endpoint. ARGV: whether to merge, then items of two kinds:
--   'event', token, position, state, attempts, when due or finished, attempt log, id key or ''
--   'id', key, value, ms left
-- The events' records have just been written. Returns how many events were added.
local merging = ARGV[1] == '1'
local last = tonumber(call('HGET', store .. 'meta', 'position') or 0)

local function is_taken(position)
  for _, state in ipairs(STATES) do
    if call('ZCOUNT', endpoint .. state, digits(position), digits(position)) > 0 then
      return true
    end
  end
end

local function add_event(token, position, state, tries, timer_ms, log, id_key)
  position = tonumber(position)
  if merging then
    if state_of(token) then
      return 0
    end
    local twin = id_key ~= '' and call('GET', id_key)
    if twin and state_of(twin) then
      call('HDEL', endpoint .. 'events', token)
      call('DEL', body_key(token))
      return 0
    elseif twin then
      call('SET', id_key, token, 'KEEPTTL')
    end
    while is_taken(position) do
      position = position + 1
    end
  end

  if tries ~= '0' then
    call('HSET', endpoint .. 'tries', token, tries)
  end
  if log ~= '' then
    call('SET', endpoint .. 'attempts:' .. token, log)
  end
  enter(token, state, digits(position))
  if state == 'retrying' or IS_HISTORY[state] then
    call('ZADD', endpoint .. (state == 'retrying' and 'due' or 'history'), timer_ms, token)
  end
  last = math.max(last, position)
  return 1
end

local function remember(key, value, left_ms)
  if not call('SET', key, value, 'NX', 'PX', left_ms) and call('PTTL', key) < tonumber(left_ms) then
    call('PEXPIRE', key, left_ms)
  end
end

write_even_if_full() -- the transaction has passed the memory check as a whole
local added, at = 0, 2
while ARGV[at] do
  if ARGV[at] == 'event' then
    added, at = added + add_event(unpack(ARGV, at + 1, at + 7)), at + 8
  else
    remember(unpack(ARGV, at + 1, at + 3))
    at = at + 4
  end
end
call('HSET', store .. 'meta', 'position', digits(math.max(last, 1)))
call('SADD', store .. 'endpoints', endpoint:match('{([^{]*)}:$'))
return added
