-- Queues the events whose records were just written, remembers their ids, and drops duplicates.
-- ARGV: a shape for each event (see shape_of in batch_item.c). Then follow each event's token, id key
-- and TTL, its guard key and TTL if it is guarded, and its body's size if that is large.
-- Returns a letter for each event: n if it is new, and d if it is a duplicate.
local GUARDED, LARGE, IGNORED, ERASED = 1, 2, 4, 8
local shapes, argument = ARGV[1], ARGV
local count = #shapes

local function is(i, flags)
  return bit.band(shapes:byte(i) - 48, flags) > 0
end

-- Most batches hold none but plain events, and skip these questions.
local is_mixed = shapes:find('[^0]')
local starts, at = {}, 2
for i = 1, count do
  starts[i] = at
  at = at + (is_mixed and is(i, GUARDED) and 5 or 3)
  if is_mixed and is(i, LARGE) then
    if call('STRLEN', body_key(argument[starts[i]])) ~= tonumber(argument[at]) then
      return redis.error_reply('INCOMPLETE the first pieces of a body have expired')
    end
    at = at + 1
  end
end

call('HLEN', endpoint .. 'events') -- fails if the records could not be written
write_even_if_full()
local position = math.max(time[1] * 1000000 + time[2], tonumber(call('HGET', store .. 'meta', 'position') or 0))
call('HSET', store .. 'meta', 'position', digits(position + count))
call('SADD', store .. 'endpoints', endpoint:match('{([^{]*)}:$'))
announce('arrived', count) -- a write even among duplicates, whose 200 must wait for an fsync too

-- Redis never rolls a script back. Queueing before remembering means that a failure half way can
-- run an event twice, but never lose one.
local queued, length = {}, 0
for i = 1, count do
  local token = argument[starts[i]]
  if is_mixed and is(i, LARGE) then
    call('PERSIST', body_key(token))
  end
  if is_mixed and is(i, IGNORED) then
    enter(token, 'ignored', digits(position + i))
  else
    queued[length + 1], queued[length + 2], length = digits(position + i), token, length + 2
  end
end
if length > 0 then
  call('ZADD', endpoint .. 'pending', unpack(queued))
end

local function remember()
  local outcomes, dropped = {}, {}
  for i = 1, count do
    local start = starts[i]
    local token = argument[start]
    -- A replay under a new id stops at the guard, so that the new id is not remembered.
    local is_new = (not (is_mixed and is(i, GUARDED)) or
        call('SET', argument[start + 3], '1', 'NX', 'PX', argument[start + 4])) and
        call('SET', argument[start + 1], token, 'NX', 'PX', argument[start + 2])
    outcomes[i] = is_new and 'n' or 'd'
    if not is_new or (is_mixed and is(i, ERASED)) then
      if is(i, LARGE + IGNORED) then
        forget(token, is(i, IGNORED) and 'ignored' or 'pending')
      else
        dropped[#dropped + 1] = token
      end
    end
  end
  if #dropped > 0 then
    call('ZREM', endpoint .. 'pending', unpack(dropped))
    call('HDEL', endpoint .. 'events', unpack(dropped))
  end
  return table.concat(outcomes)
end

local succeeded, result = pcall(remember)
return succeeded and result or redis.error_reply('PARTLY ' .. tostring(result.err or result))
