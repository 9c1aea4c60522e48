-- While an event waits in the spool, the id of an earlier copy may expire. This remembers the ids of
-- such copies again, as far as their events are still held, before the late event is accepted.
-- ARGV: the late event's age and dedup_ttl in ms, and the position that earlier calls have reached.
-- Returns { the position now reached, whether there is more to do }.
--include ids.values.lua
--include record.ids.lua
local SOON_MS = 1000 -- An id that expires this soon may be gone by the time of the accept.
local age_ms, ttl_ms = tonumber(ARGV[1]), tonumber(ARGV[2])
local after = math.max(tonumber(ARGV[3]), (now_ms - age_ms - ttl_ms) * 1000)
local last = math.min(now_ms - ttl_ms + SOON_MS, now_ms) * 1000
local lifetime_ms, found, reached, revived = digits(ttl_ms + age_ms + SOON_MS), {}, last, 0

local function revive(key, position, arrived_ms)
  local value = call('GET', key)
  if not value or (arrival_of_id(value) or now_ms) < arrived_ms then
    call('SET', key, position .. ' ' .. digits(arrived_ms), 'PX', lifetime_ms)
    revived = revived + (value and 0 or 1)
  elseif call('PTTL', key) < 2 * SOON_MS then
    call('PEXPIRE', key, lifetime_ms)
  end
end

local function revive_event(token, position)
  local record = call('HGET', endpoint .. 'events', token)
  local id_key, guard_key = id_keys_of(record)
  -- The record's time is by its receiver's clock, and cannot really be later than its position.
  local arrived_ms = math.min(struct.unpack('<i8', record, 3), math.floor(position / 1000))
  revive(id_key, position, arrived_ms)
  if guard_key then
    revive(guard_key, position, arrived_ms)
  end
end

write_even_if_full()
for index, state in ipairs(STATES) do
  local run = call('ZRANGEBYSCORE', endpoint .. state, '(' .. digits(after), digits(last), 'WITHSCORES', 'LIMIT', '0', '200')
  found[index], reached = run, #run == 400 and math.min(reached, run[400]) or reached
end
for _, run in ipairs(found) do
  for i = 1, #run, 2 do
    if tonumber(run[i + 1]) <= reached then
      pcall(revive_event, run[i], run[i + 1]) -- A damaged record costs only itself.
    end
  end
end
charge(revived, 'ids')
return { reached, reached < last and 1 or 0 }
