-- The next events in order of position, merged from their states' sets, without their content.
-- ARGV: a set of states as bits, two positions to stay between, whether oldest first, a count.
-- Returns for each: token, position, state, attempts, when it is due or finished, the bytes of its
-- record and of its attempt log, and its version. A log of the wrong type counts as empty.
--include events.version.lua
local wanted, after, before = tonumber(ARGV[1]), '(' .. ARGV[2], '(' .. ARGV[3]
local oldest_first, count = ARGV[4] == '1', tonumber(ARGV[5])

local runs = {}
for index, state in ipairs(STATES) do
  if bit.band(wanted, bit.lshift(1, index - 1)) > 0 then
    local found = oldest_first and
        call('ZRANGEBYSCORE', endpoint .. state, after, before, 'WITHSCORES', 'LIMIT', '0', ARGV[5]) or
        call('ZREVRANGEBYSCORE', endpoint .. state, before, after, 'WITHSCORES', 'LIMIT', '0', ARGV[5])
    if found[1] then
      runs[#runs + 1] = { index = index, state = state, found = found, at = 1, position = tonumber(found[2]) }
    end
  end
end

local function next_run()
  local best
  for _, run in ipairs(runs) do
    if run.position and (not best or (run.position < best.position) == oldest_first) then
      best = run
    end
  end
  return best
end

local rows = {}
while #rows < count do
  local run = next_run()
  if not run then
    break
  end
  local token = run.found[run.at]
  local timer = IS_HISTORY[run.state] and 'history' or run.state == 'retrying' and 'due'
  rows[#rows + 1] = {
    token, run.position, run.index - 1,
    tonumber(call('HGET', endpoint .. 'tries', token) or 0),
    tonumber(timer and call('ZSCORE', endpoint .. timer, token) or 0),
    call('HSTRLEN', endpoint .. 'events', token),
    tonumber(redis.pcall('STRLEN', endpoint .. 'attempts:' .. token)) or 0,
    version_of(token, run.state),
  }
  run.at = run.at + 2
  run.position = tonumber(run.found[run.at + 1] or '')
end
return rows
