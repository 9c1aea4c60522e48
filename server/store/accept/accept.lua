-- Queues the events whose records were just written, remembers their ids, and drops duplicates.
--
-- ARGV: the number of endpoints. Then for each its name, a shape for each event (see batch_item.c),
-- the bytes of those events, and the number of their arguments. Then, event by event: its token, id
-- key and TTL; if guarded, its guard key and TTL; if its body is separate, that body's size; if late,
-- its age in ms; if keyed, its key.
-- Returns for each endpoint a letter per event, n(ew) or d(uplicate), up to its last duplicate; or
-- else '!' and an error.
--include ids.values.lua
local GUARDED, SEPARATE, IGNORED, ERASED, LATE, KEYED = 1, 2, 4, 8, 16, 32
local argument, band, format, endpoint_count = ARGV, bit.band, string.format, tonumber(ARGV[1])

local names, fields, event_count = {}, {}, 0
for i = 1, endpoint_count do
  local name = argument[4 * i - 2]
  names[i], event_count = name, event_count + #argument[4 * i - 1]
  fields[3 * i - 2], fields[3 * i - 1], fields[3 * i] = name .. ' events', name .. ' ids', name .. ' arrived_ms'
end
local balances = call('HMGET', store .. 'accounts', unpack(fields))

-- This writes even among duplicates, whose 200 must wait for an fsync too.
write_even_if_full()
local now_us, now_text = time[1] * 1000000 + time[2], digits(now_ms)
local position = math.max(now_us, tonumber(call('HGET', store .. 'meta', 'last_position') or 0))
call('HSET', store .. 'meta', 'last_position', digits(position + event_count))
for i = 1, endpoint_count do
  if not balances[3 * i - 2] then
    use_endpoint(names[i])
    register_endpoint()
  end
end
-- After the clock was set back, a position no longer tells when its event arrived.
local usual_age_ms = position - now_us > 1000000 and 0 or nil

-- What has been done for the endpoint at hand, so that it can be undone. A batch may have as many
-- endpoints as events, so the lists that all of them need are used again, each up to its length.
local remembered, queued, keys, ignored = {}, {}, {}, nil
local remembered_length, queued_length, keys_length
local least_age_ms -- of its events

-- Returns whether the event is the first with that id. Two copies are one event if they arrived less
-- than the TTL apart. The key of a late event lasts longer, as its copies are probably late too.
local function remember(key, ttl_ms, place, age_ms)
  local value, lifetime_ms = place, ttl_ms
  if age_ms then
    value, lifetime_ms = place .. ' ' .. digits(now_ms - age_ms), digits(ttl_ms + age_ms)
  end
  if not call('SET', key, value, 'NX', 'PX', lifetime_ms) then
    local arrived_ms, other_ms = now_ms - (age_ms or 0), arrival_of_id(call('GET', key))
    if not other_ms or math.abs(arrived_ms - other_ms) < tonumber(ttl_ms) then
      return false
    elseif arrived_ms < other_ms then
      return true
    end
    call('SET', key, value, 'PX', lifetime_ms)
  end
  remembered_length = remembered_length + 1
  remembered[remembered_length] = key
  return true
end

-- Reads the arguments that only some events have. Returns whether the event is new, its key, and
-- where the next event starts.
local function remember_unusual(shape, at, place)
  local guard_at, size, age_ms, key, after = nil, nil, usual_age_ms, nil, at + 3
  if band(shape, GUARDED) > 0 then
    guard_at, after = after, after + 2
  end
  if band(shape, SEPARATE) > 0 then
    size, after = tonumber(argument[after]), after + 1
  end
  if band(shape, LATE) > 0 then
    age_ms, after = tonumber(argument[after]), after + 1
  end
  least_age_ms = math.min(least_age_ms, age_ms or 0)
  if band(shape, KEYED) > 0 then
    key, after = argument[after], after + 1
  end
  if size and call('STRLEN', body_key(argument[at])) ~= size then
    error('INCOMPLETE the first pieces of a body have expired', 0)
  elseif size then
    call('PERSIST', body_key(argument[at]))
  end
  -- A replay under a new id stops at the guard, so that the new id is not remembered.
  local is_new = (not guard_at or remember(argument[guard_at], argument[guard_at + 1], place, age_ms)) and
      remember(argument[at + 1], argument[at + 2], place, age_ms)
  return is_new, key, after
end

-- Returns the outcomes, and the bytes of the events that were not kept.
local function accept(shapes, at)
  call('HLEN', endpoint .. 'events') -- This fails if the records could not be written.
  local outcomes, dropped = '', nil
  for i = 1, #shapes do
    position = position + 1
    local shape, token, place, is_new, key = shapes:byte(i) - 48, argument[at], format('%d', position)
    local is_usual = shape == 0 or shape == KEYED
    if is_usual then
      is_new, at, least_age_ms = remember(argument[at + 1], argument[at + 2], place, usual_age_ms), at + 3, 0
      if shape == KEYED then
        key, at = argument[at], at + 1
      end
    else
      is_new, key, at = remember_unusual(shape, at, place)
    end
    if not is_new then
      outcomes = outcomes .. string.rep('n', i - 1 - #outcomes) .. 'd'
    end
    if not is_new or (not is_usual and band(shape, ERASED) > 0) then
      dropped = dropped or {}
      dropped[#dropped + 1] = token
    elseif not is_usual and band(shape, IGNORED) > 0 then
      ignored = ignored or { places = {} }
      ignored[#ignored + 1], ignored.places[#ignored + 1] = token, place
    else
      queued[queued_length + 1], queued[queued_length + 2], queued_length = place, token, queued_length + 2
      if key then
        keys[keys_length + 1], keys[keys_length + 2], keys_length = token, key, keys_length + 2
      end
    end
  end

  local dropped_bytes = dropped and weight_of_all(dropped) or 0
  if dropped then
    delete_contents(dropped)
    call('HSETNX', store .. 'meta', 'duplicate_ms', now_text) -- See sweep.lua.
  end
  if keys_length > 0 then
    call('HSET', endpoint .. 'keys', unpack(keys, 1, keys_length))
  end
  if queued_length > 0 then
    call('ZADD', endpoint .. 'pending', unpack(queued, 1, queued_length))
  end
  if ignored then
    enter_all(ignored, 'ignored', ignored.places)
  end
  return outcomes, dropped_bytes
end

-- Redis never rolls a script back. The receiver deletes the records, and sends the events again.
local function undo()
  for i = 1, remembered_length do
    call('DEL', remembered[i])
  end
  for i = 2, queued_length, 2 do
    redis.pcall('ZREM', endpoint .. 'pending', queued[i])
    redis.pcall('HDEL', endpoint .. 'keys', queued[i])
  end
  for _, token in ipairs(ignored or {}) do
    redis.pcall('ZREM', endpoint .. 'ignored', token)
  end
end

local function last_arrival(before)
  if least_age_ms == 0 then
    return now_text
  end
  return digits(math.max(math.min(tonumber(before) or 0, now_ms), now_ms - least_age_ms))
end

-- From here on nothing may fail outside pcall, or the receiver would delete records that were accepted.
local results, changes, n, at = {}, {}, 0, 4 * endpoint_count + 2
for i = 1, endpoint_count do
  use_endpoint(names[i])
  remembered_length, queued_length, keys_length, ignored, least_age_ms = 0, 0, 0, nil, now_ms
  local succeeded, result, dropped_bytes = pcall(accept, argument[4 * i - 1], at)
  if succeeded then
    local bytes, ids = tonumber(balances[3 * i - 2]) or 0, tonumber(balances[3 * i - 1]) or 0
    changes[n + 1], changes[n + 2] = fields[3 * i - 2], format('%d', bytes + argument[4 * i] - dropped_bytes)
    changes[n + 3], changes[n + 4] = fields[3 * i - 1], format('%d', ids + remembered_length)
    changes[n + 5], changes[n + 6] = fields[3 * i], last_arrival(balances[3 * i])
    results[i], n = result, n + 6
  else
    undo()
    results[i] = '!' .. tostring(result.err or result)
  end
  at = at + argument[4 * i + 1]
end
if n > 0 then
  call('HSET', store .. 'accounts', unpack(changes))
  announce('arrived', table.concat(names, ' '))
end
return results
