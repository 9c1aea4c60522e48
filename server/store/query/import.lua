-- Takes in what a backup holds, for one endpoint. ARGV: whether to merge, then entries of these kinds:
--   the number of an event's fields, and those: its token, the bytes of its record and body, its
--     position, and its id's key or '' and the ms left. Unless it is new and pending, its state,
--     attempts, time when due or finished, and attempt log follow. So may its key or '', and its
--     guard's key or '' and the ms left
--   'large' and the token of the next event, whose large body has just been written
--   'body', the token of the next event, and its separate body that is not large
--   'id', key or '', ms left, value
--   'records', and each event's token and record. Without it, the next command writes them.
-- Returns how many events were added.
--include ids.values.lua
--include keys.types.lua
local merging = ARGV[1] == '1'
local last = tonumber(call('HGET', store .. 'meta', 'last_position') or 0)
local added, new_ids, my_name = 0, {}, endpoint_name()

-- owner names the id's endpoint, which may be any. The sweep finds out when those counted here expire.
local function create(owner, key, left_ms, value)
  if call('SET', key, value, 'NX', 'PX', left_ms) then
    new_ids[owner] = (new_ids[owner] or 0) + 1
    return true
  end
end

local function remember(key, left_ms, value)
  local owner = key:match('^{([^}]*)}', #store + 1)
  if owner and not create(owner, key, left_ms, value) and call('PTTL', key) < tonumber(left_ms) then
    call('PEXPIRE', key, left_ms)
  end
end

-- Events are gathered, and each key gets them in one call.
local pairs_for, entering = { tries = {}, keys = {}, due = {}, history = {} }, {}

local function gather(name, first, second)
  local list = pairs_for[name]
  list[#list + 1] = first
  list[#list + 1] = second
end

local function write(verb, name)
  if pairs_for[name][1] then
    call(verb, endpoint .. name, unpack(pairs_for[name]))
  end
end

local function enter_gathered()
  write('HSET', 'tries')
  write('HSET', 'keys')
  write('ZADD', 'due')
  for state, events in pairs(entering) do
    enter_all(events.tokens, state, events.positions)
    charge(weight_of_all(events.tokens))
    last = math.max(last, newest_position(state))
  end
  write('ZADD', 'history')
  pairs_for, entering = { tries = {}, keys = {}, due = {}, history = {} }, {}
end

local function add_past(token, state, tries, timer_ms, log)
  if tries ~= usual_tries(state) then
    gather('tries', token, tries)
  end
  if log ~= '' then
    call('SET', endpoint .. 'attempts:' .. token, log)
  end
  if state == 'retrying' or IS_HISTORY[state] then
    gather(IS_HISTORY[state] and 'history' or 'due', timer_ms, token)
  end
end

local function add_event(token, bytes, place, id_key, id_ms, state, tries, timer_ms, log, key, guard_key, guard_ms)
  if state then
    add_past(token, state, tries, timer_ms, log)
  else
    state, log = 'pending', ''
  end
  if key and key ~= '' then
    gather('keys', token, key)
  end
  entering[state] = entering[state] or { tokens = {}, positions = {} }
  local events, n = entering[state], #entering[state].tokens + 1
  events.tokens[n], events.positions[n] = token, place
  known_sizes[token] = bytes + #log

  if id_key ~= '' and not create(my_name, id_key, id_ms, place) then
    call('SET', id_key, place, 'KEEPTTL') -- Events come oldest first, and an id names the newest that had it.
    remember(id_key, id_ms, place)
  end
  if guard_key then
    remember(guard_key, guard_ms, place)
  end
  added = added + 1
end

local function is_taken(position)
  for _, state in ipairs(STATES) do
    if call('ZCOUNT', endpoint .. state, digits(position), digits(position)) > 0 then
      return true
    end
  end
end

-- The careful way, for a store that may hold the event already. Each event must see the one before.
local function merge_event(token, bytes, position, id_key, ...)
  enter_gathered()
  local twin = merging and id_key ~= '' and call('GET', id_key)
  if state_of(token) then
    return
  elseif twin and token_of_id(twin) then
    return delete_contents({ token })
  end
  while merging and is_taken(position) do
    position = position + 1
  end
  add_event(token, bytes, digits(position), id_key, ...)
end

if wrong_key() then
  return redis.error_reply('WRONGTYPE ' .. wrong_key())
end
write_even_if_full() -- import.c checks the memory.
local starts, ends, tokens, count, at = {}, {}, {}, 0, 2
while ARGV[at] and ARGV[at] ~= 'records' do
  local kind = ARGV[at]
  if kind == 'id' then
    remember(ARGV[at + 1], ARGV[at + 2], ARGV[at + 3])
    at = at + 4
  elseif kind == 'body' then
    call('SET', body_key(ARGV[at + 1]), ARGV[at + 2])
    at = at + 3
  elseif kind == 'large' then
    call('PERSIST', body_key(ARGV[at + 1]))
    at = at + 2
  else
    count = count + 1
    starts[count], ends[count], tokens[count] = at + 1, at + kind, ARGV[at + 1]
    at = ends[count] + 1
  end
end
if count > 0 then
  local held = not merging and call('HMGET', endpoint .. 'events', unpack(tokens))
  if ARGV[at] then
    call('HSET', endpoint .. 'events', unpack(ARGV, at + 1)) -- This also mends damaged ones.
  end
  for i = 1, count do
    local add = (merging or held[i] or known_sizes[tokens[i]]) and merge_event or add_event
    add(unpack(ARGV, starts[i], ends[i]))
  end
  enter_gathered()
end

register_endpoint()
if added > 0 then
  announce('changed')
end
for owner, id_count in pairs(new_ids) do
  use_endpoint(owner)
  register_endpoint()
  charge(id_count, 'ids')
end
call('HSET', store .. 'meta', 'last_position', digits(math.max(last, 1)))
return added
