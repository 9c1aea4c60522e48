-- Takes in what a backup holds, for one endpoint. ARGV: whether to merge, then entries of two kinds:
--   'event', token, record, position, state, attempts, when due or finished, attempt log, key or '',
--            and for its id and then its guard, a key or '' and the ms left
--   'id', key or '', ms left, value
-- A large body has just been written. Returns how many events were added.
--include ids.values.lua
--include keys.types.lua
local merging = ARGV[1] == '1'
local last = tonumber(call('HGET', store .. 'meta', 'last_position') or 0)
local bytes, new_ids = 0, {}

local function is_taken(position)
  for _, state in ipairs(STATES) do
    if call('ZCOUNT', endpoint .. state, digits(position), digits(position)) > 0 then
      return true
    end
  end
end

-- An id may belong to any endpoint. The sweep finds out when those that are counted here expire.
local function remember(key, left_ms, value)
  if key == '' then
    return
  elseif call('SET', key, value, 'NX', 'PX', left_ms) then
    local name = key:match('^{([^}]*)}', #store + 1)
    new_ids[name] = (new_ids[name] or 0) + 1
  elseif call('PTTL', key) < tonumber(left_ms) then
    call('PEXPIRE', key, left_ms)
  end
end

local function add_event(token, record, position, state, tries, timer_ms, log, key, id_key, id_ms, guard_key, guard_ms)
  position = tonumber(position)
  local twin = merging and id_key ~= '' and call('GET', id_key)
  call('HSET', endpoint .. 'events', token, record) -- This also mends a damaged one.
  call('PERSIST', body_key(token))
  if state_of(token) then
    return 0
  elseif twin and token_of_id(twin) then
    delete_contents({ token })
    return 0
  end
  while merging and is_taken(position) do
    position = position + 1
  end

  local place = digits(position)
  if tries ~= '0' then
    call('HSET', endpoint .. 'tries', token, tries)
  end
  if log ~= '' then
    call('SET', endpoint .. 'attempts:' .. token, log)
  end
  if key ~= '' then
    call('HSET', endpoint .. 'keys', token, key)
  end
  if state == 'retrying' then -- enter reads this.
    call('ZADD', endpoint .. 'due', timer_ms, token)
  end
  enter(token, state, place)
  if IS_HISTORY[state] then
    call('ZADD', endpoint .. 'history', timer_ms, token)
  end
  if id_key ~= '' then -- Events come oldest first, and an id names the newest that had it.
    call('SET', id_key, place, 'XX', 'KEEPTTL')
  end
  remember(id_key, id_ms, place)
  remember(guard_key, guard_ms, place)
  bytes, last = bytes + weight_of(token), math.max(last, position)
  return 1
end

if wrong_key() then
  return redis.error_reply('WRONGTYPE ' .. wrong_key())
end
write_even_if_full() -- import.c checks the memory.
local added, at = 0, 2
while ARGV[at] do
  if ARGV[at] == 'event' then
    added, at = added + add_event(unpack(ARGV, at + 1, at + 12)), at + 13
  else
    remember(unpack(ARGV, at + 1, at + 3))
    at = at + 4
  end
end
register_endpoint()
charge(bytes)
if added > 0 then
  announce('changed')
end
for name, count in pairs(new_ids) do
  use_endpoint(name)
  register_endpoint()
  charge(count, 'ids')
end
call('HSET', store .. 'meta', 'last_position', digits(math.max(last, 1)))
return added
