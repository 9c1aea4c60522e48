-- Replays, deletes or erases events, as ARGV[1] says. Only erasing touches one that is running.
-- With 'tokens' and a list of them, each followed by the version that it must have or by 0, returns
-- for each 0 (changed), 1 (running), 2 (missing) or 3 (outdated).
-- With 'next', a set of states as bits, a position to start after, the last position and a count,
-- takes the next events of those states, and returns { how many, the position reached }.
--include keys.types.lua
--include events.version.lua
local CHANGED, RUNNING, MISSING, OUTDATED = 0, 1, 2, 3
local change = ARGV[1]

-- A key of the wrong type would fail the script half way.
local function bytes_or_delete(key)
  local bytes = tonumber(redis.pcall('STRLEN', key))
  if not bytes then
    call('DEL', key)
  end
  return bytes or 0
end

local function replay_all(tokens, state, positions)
  local counts = {}
  for i, count in ipairs(call('HMGET', endpoint .. 'replays', unpack(tokens))) do
    counts[2 * i - 1], counts[2 * i] = tokens[i], count and digits(count + 1) or '1'
  end
  leave_all(tokens, state, positions)
  call('HDEL', endpoint .. 'tries', unpack(tokens))
  call('HSET', endpoint .. 'replays', unpack(counts))
  enter_all(tokens, 'pending', positions)
end

local function apply_all(tokens, state, positions)
  if not state then
    return MISSING
  elseif state == 'running' and change ~= 'erase' then
    return RUNNING
  end
  for _, token in ipairs(tokens) do
    known_sizes[token] = call('HSTRLEN', endpoint .. 'events', token) + bytes_or_delete(body_key(token)) +
        bytes_or_delete(endpoint .. 'attempts:' .. token)
  end
  local apply = change == 'replay' and replay_all or forget_all
  apply(tokens, state, positions)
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
    local is_outdated = state and version > 0 and version ~= version_of(state, call('HGET', endpoint .. 'replays', token))
    outcomes[#outcomes + 1] = is_outdated and OUTDATED or apply_all({ token }, state, { position })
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
  local tokens, positions = {}, {}
  for i = 1, #run / 2 do
    if tonumber(run[2 * i]) <= reached then
      tokens[i], positions[i] = run[2 * i - 1], run[2 * i]
    end
  end
  if tokens[1] and apply_all(tokens, state, positions) == CHANGED then
    count = count + #tokens
  end
end
return { count, reached }
