-- Replays, deletes or erases events, as ARGV[1] says. Only erasing touches one that is running.
-- With 'tokens' and a list of them, each followed by the version that it must have or by 0, returns
-- for each 0 (changed), 1 (running), 2 (missing) or 3 (outdated).
-- With 'next', a set of states as bits, a position to start after, the last position and a count,
-- takes the next events of those states, and returns { how many, the position reached }.
--include keys.types.lua
--include events.version.lua
local CHANGED, RUNNING, MISSING, OUTDATED = 0, 1, 2, 3
local change = ARGV[1]

local function apply(token, state, position)
  if not state then
    return MISSING
  elseif state == 'running' and change ~= 'erase' then
    return RUNNING
  end
  for _, key in ipairs({ body_key(token), endpoint .. 'attempts:' .. token }) do
    if is_not('string', key) then
      call('DEL', key)
    end
  end
  if change == 'replay' then
    leave(token, state)
    call('HDEL', endpoint .. 'tries', token)
    call('HINCRBY', endpoint .. 'replays', token, '1')
    enter(token, 'pending', position)
  else
    forget(token, state)
  end
  return CHANGED
end

if wrong_key() then
  return redis.error_reply('WRONGTYPE ' .. wrong_key())
end
write_even_if_full()
announce('changed') -- a deletion too may free a queue in strict order

-- A replayed event keeps its position, but has not been waiting since then.
if change == 'replay' and call('EXISTS', endpoint .. 'pending', endpoint .. 'retrying') == 0 then
  call('HSET', endpoint .. 'flags', 'released_ms', digits(now_ms))
end

if ARGV[2] == 'tokens' then
  local outcomes = {}
  for i = 3, #ARGV, 2 do
    local token, version = ARGV[i], tonumber(ARGV[i + 1])
    local state, position = state_of(token)
    local is_outdated = state and version > 0 and version ~= version_of(token, state)
    outcomes[#outcomes + 1] = is_outdated and OUTDATED or apply(token, state, position)
  end
  return outcomes
end

-- The states advance together, so that no event is met again in a later state after its replay.
local found, reached = {}, tonumber(ARGV[5])
for index, state in ipairs(STATES) do
  if bit.band(ARGV[3], bit.lshift(1, index - 1)) > 0 then
    local run = call('ZRANGEBYSCORE', endpoint .. state, '(' .. ARGV[4], ARGV[5], 'WITHSCORES', 'LIMIT', '0', ARGV[6])
    found[state] = run
    if #run == 2 * ARGV[6] then
      reached = math.min(reached, run[#run])
    end
  end
end

local count = 0
for state, run in pairs(found) do
  for i = 1, #run, 2 do
    if tonumber(run[i + 1]) <= reached and apply(run[i], state, run[i + 1]) == CHANGED then
      count = count + 1
    end
  end
end
return { count, reached }
