-- Looks at some endpoints. ARGV: a letter for each, which is 'a' if its latest arrival is wanted,
-- and then their names. An idle endpoint costs one call, and gets no row in the answer.
-- Returns { how many it has looked at, the rows that survey.c reads in take_queue }.
local MOST_BUSY = 20 -- in one call, so that deliveries do not wait for long

local function number(...)
  return tonumber(redis.pcall(...)) or 0
end

local function last_error(token)
  local log = token and redis.pcall('GETRANGE', endpoint .. 'attempts:' .. token, '-12000', '-1')
  if type(log) ~= 'string' then
    return ''
  end
  local line, line_end = 1, log:find('\n', 1, true) -- A plain search is many times quicker than a pattern.
  while line_end and line_end < #log do
    line, line_end = line_end + 1, log:find('\n', line_end + 1, true)
  end
  return log:sub(line, line + 600):match('"detail":"([^"]*)"') or ''
end

-- An event that is being tried again has not stopped waiting.
local function oldest_waiting()
  local oldest, oldest_ms = nil, 0
  for _, state in ipairs { 'pending', 'retrying', 'running' } do
    local token, position = unpack(redis.pcall('ZRANGE', endpoint .. state, '0', '0', 'WITHSCORES'))
    local waits = token and (state ~= 'running' or number('EXISTS', endpoint .. 'attempts:' .. token) == 1 or
        read_claim(tostring(redis.pcall('HGET', endpoint .. 'claims', token))).deadline_ms < now_ms)
    if waits and (not oldest or position / 1000 < oldest_ms) then
      oldest, oldest_ms = token, math.floor(position / 1000)
    end
  end
  return oldest, oldest_ms
end

local function look_at_queue(row)
  local paused, succeeded_ms, released_ms, retry_after =
      unpack(redis.pcall('HMGET', endpoint .. 'flags', 'paused', 'succeeded_ms', 'released_ms', 'retry_after'))
  if paused == '1' then -- A migrated or restored pause does not say when it began.
    paused = digits(now_ms)
    redis.pcall('HSET', endpoint .. 'flags', 'paused', paused)
  end
  local oldest, oldest_ms = oldest_waiting()
  row[3] = number('ZCARD', endpoint .. 'dead')
  row[4] = math.max(number('ZCARD', endpoint .. 'pending') + number('ZCARD', endpoint .. 'retrying'), 1)
  row[5] = oldest and math.max(oldest_ms, tonumber(released_ms) or 0) or 0
  row[6], row[7], row[8] = tonumber(succeeded_ms) or 0, tonumber(paused) or 0, tonumber(retry_after) or 0
  row[9] = last_error(row[3] > 0 and redis.pcall('ZRANGE', endpoint .. 'dead', '-1', '-1')[1])
  row[10] = last_error(oldest)
end

local rows, busy = {}, 0
for i = 2, #ARGV do
  use_endpoint(ARGV[i])
  local is_busy = call('EXISTS', endpoint .. 'dead', endpoint .. 'pending', endpoint .. 'retrying', endpoint .. 'running') > 0
  local arrived_ms = ARGV[1]:sub(i - 1, i - 1) == 'a' and number('HGET', store .. 'accounts', ARGV[i] .. ' arrived_ms') or 0
  if is_busy or arrived_ms > 0 then
    rows[#rows + 1] = { i - 2, arrived_ms }
  end
  if is_busy then
    look_at_queue(rows[#rows])
    busy = busy + 1
  end
  if busy == MOST_BUSY then
    return { i - 1, rows }
  end
end
return { #ARGV - 1, rows }
