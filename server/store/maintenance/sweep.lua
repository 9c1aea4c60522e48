-- Tidies a few endpoints, whether or not any receiver runs their hooks. ARGV: a cursor.
-- Returns { the next cursor, whether there is more to do at once, whether Redis's file should be
-- rewritten, { endpoint, records deleted, events queued again }... }.
--include ids.values.lua
--include record.ids.lua
local DAY_MS = 86400000
local has_more = false

local function forget_expired_ids(dedup_ms)
  local expiry, expected = call('HGETALL', endpoint .. 'id_expiry'), 0
  for i = 1, #expiry, 2 do
    if tonumber(expiry[i]) > now_ms then
      expected = expected + expiry[i + 1]
    else
      call('HDEL', endpoint .. 'id_expiry', expiry[i])
      charge(-expiry[i + 1], 'ids')
    end
  end
  local new = account('ids') - expected -- since the last sweep
  if new > 0 then
    expect_expiry(new, dedup_ms)
  else
    charge(-new, 'ids')
  end
end

-- A record in no state was nearly always written by a transaction whose script did not run, and so
-- was never acknowledged. But if its id is remembered and no held event has that id, it was accepted,
-- and another program has destroyed its state's set. Then it gets its old position back.
local function lost_position(token, record)
  local value = call('GET', (id_keys_of(record)))
  if not value or token_of_id(value) or call('ZSCORE', endpoint .. 'history', token) then
    return nil
  elseif is_format_1(value) then
    return value == token and digits(struct.unpack('<i8', record, 3) * 1000) or nil
  end
  local position = value:match('^%d+')
  return position and struct.unpack('<i8', record, 3) <= position / 1000 + 1 and position or nil
end

local function is_possible(bytes, count)
  return bytes >= count * BOOKKEEPING_BYTES and (count > 0 or bytes == 0)
end

-- The accounts are wrong once their key was deleted, and may be after a `repair` or a script that failed
-- half way. A large state is judged by its first events, and so is counted again when it has shrunk.
local function mend_accounts(count)
  if is_possible(account('events'), count) and is_possible(account('history'), call('ZCARD', endpoint .. 'history')) and
      (count > STEP or call('HEXISTS', endpoint .. 'flags', 'estimated') == 0) then
    return
  end
  local events, history = 0, 0
  for _, state in ipairs(STATES) do
    local sample = call('ZRANGE', endpoint .. state, 0, STEP - 1)
    local bytes = math.ceil(weight_of_all(sample) * call('ZCARD', endpoint .. state) / math.max(#sample, 1))
    events, history = events + bytes, history + (IS_HISTORY[state] and bytes or 0)
  end
  charge(events - account('events'))
  charge(history - account('history'), 'history')
  if count > STEP then
    call('HSET', endpoint .. 'flags', 'estimated', '1')
  else
    call('HDEL', endpoint .. 'flags', 'estimated')
  end
end

local function clear_strays()
  local in_states, records = 0, call('HLEN', endpoint .. 'events')
  for _, state in ipairs(STATES) do
    in_states = in_states + call('ZCARD', endpoint .. state)
  end
  mend_accounts(in_states)
  if records <= in_states then
    return 0, 0
  end

  local step = call('HSCAN', endpoint .. 'events', call('HGET', endpoint .. 'flags', 'stray_cursor') or '0', 'COUNT', '100')
  local found, deleted, queued = step[2], 0, 0
  for i = 1, #found, 2 do
    local token = found[i]
    if not state_of(token) then
      local position = lost_position(token, found[i + 1])
      if position then
        enter(token, 'pending', position)
        announce('changed')
        queued = queued + 1
      else
        if call('ZREM', endpoint .. 'history', token) == 1 then
          charge(-weight_of(token), 'history')
          charge(-weight_of(token))
        end
        delete_contents({ token })
        deleted = deleted + 1
      end
    end
  end
  call('HSET', endpoint .. 'flags', 'stray_cursor', step[1])
  has_more = has_more or step[1] ~= '0'
  return deleted, queued
end

local function sweep(name)
  -- The defaults, for an endpoint that was removed before format 2.
  local settings = call('HGET', store .. 'settings', name) or '604800000 67108864 2592000000'
  local history_ms, history_bytes, dedup_ms = settings:match('^(%d+) (%d+) (%d+)$')
  forget_expired_ids(tonumber(dedup_ms))
  has_more = trim_history(tonumber(history_ms), tonumber(history_bytes)) == STEP or has_more
  return clear_strays()
end

write_even_if_full()
-- Every endpoint needs the accounts, and they can be worked out again.
if not tonumber(redis.pcall('HLEN', store .. 'accounts')) then
  call('DEL', store .. 'accounts')
end
local step, reports = call('SSCAN', store .. 'endpoints', ARGV[1], 'COUNT', '32'), {}
for _, name in ipairs(step[2]) do
  use_endpoint(name)
  local succeeded, deleted, queued = pcall(sweep, name) -- Its queue reports a wrong-typed key.
  if succeeded and deleted + queued > 0 then
    reports[#reports + 1] = { name, deleted, queued }
  end
end

-- A duplicate's record stays in the append-only file, and may be a copy of an erased event.
local duplicate_ms = tonumber(call('HGET', store .. 'meta', 'duplicate_ms')) or now_ms
return { has_more and ARGV[1] or step[1], has_more and 1 or 0, now_ms - duplicate_ms > DAY_MS / 2 and 1 or 0, reports }
