-- All that a receiver has to say to one endpoint's queue, in one write: it hands in results,
-- renews its leases, frees those that nobody holds, and claims more.
--
-- ARGV: holder ("IDENTITY:RUN"), this sync's number, events wanted, flags, lease ms,
-- history ms, history bytes, the count of results; for each result its token, the number of the
-- sync that claimed it, its next state, attempts used, retry wait ms and log line; then, with
-- the flag l, for each claim still held its token and whether it has started.
-- Returns { paused, ms until there is more to do or -1, lost tokens, { token, attempts used, record }... }.
local me, number, wanted, flags = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local identity = me:match('^[^:]*')
local lease_ms, result_count = tonumber(ARGV[5]), tonumber(ARGV[8])
local FIRST_RESULT, RESULT_ARGUMENTS, REPLY_BYTES = 9, 6, 1048576
local strict, coalesce = flags:find('s'), flags:find('c')
local may_take_over, is_restart, has_leases = flags:find('t'), flags:find('r'), flags:find('l')

-- This sets nothing, and only a full Redis refuses it.
local is_full = result_count > 0 and type(redis.pcall('SET', endpoint .. 'nothing', '', 'XX')) == 'table'
write_even_if_full()
local paused = call('HEXISTS', endpoint .. 'control', 'paused')
local again_ms = -1

local claims, stored = {}, has_leases and call('HGETALL', endpoint .. 'claims') or {}
for i = 1, #stored, 2 do
  claims[stored[i]] = read_claim(stored[i + 1])
end

local deadline = digits(now_ms + lease_ms)
local function claim_text(position, started, claimed_by)
  return deadline .. ' ' .. position .. ' ' .. started .. ' ' .. me .. ':' .. claimed_by
end

-- Entering first, since Redis never rolls back a script that fails.
local function move_all(tokens, from, to, positions)
  enter_all(tokens, to, positions)
  leave_all(tokens, from)
end

-- Running events that move on, by their next state.
local releases = {}
local function release(token, state)
  local group = releases[state] or { tokens = {}, positions = {} }
  releases[state] = group
  table.insert(group.tokens, token)
  table.insert(group.positions, claims[token].position)
  claims[token] = nil
end

local function move_released()
  for state, group in pairs(releases) do
    for first = 1, #group.tokens, STEP do
      local last = math.min(first + STEP - 1, #group.tokens)
      local tokens = { unpack(group.tokens, first, last) }
      move_all(tokens, 'running', state, { unpack(group.positions, first, last) })
    end
  end
end

local function take_results(first, count)
  local tokens, tried = {}, {}
  for i = 1, count do
    tokens[i] = ARGV[first + (i - 1) * RESULT_ARGUMENTS]
  end
  local values = has_leases and {} or call('HMGET', endpoint .. 'claims', unpack(tokens))
  for i, token in ipairs(tokens) do
    local at = first + (i - 1) * RESULT_ARGUMENTS
    local claimed_by, state, tries, wait_ms, line = unpack(ARGV, at + 1, at + RESULT_ARGUMENTS - 1)
    local claim = values[i] and read_claim(values[i]) or claims[token]
    claims[token] = claim
    if claim and claim.number == claimed_by and claim.identity == identity then
      if state ~= 'pending' then
        tried[#tried + 1], tried[#tried + 2] = token, tries
      end
      if is_full then -- or a hook that keeps failing would take Redis ever further past its cap
        line = line:gsub(',"output":".*', ',"output":""}\n')
      end
      if line ~= '' then
        call('APPEND', endpoint .. 'attempts:' .. token, line)
      end
      if state == 'retrying' then
        call('ZADD', endpoint .. 'due', digits(now_ms + wait_ms), token)
      end
      release(token, state)
    end
  end
  if #tried > 0 then
    call('HSET', endpoint .. 'tries', unpack(tried))
  end
end

-- Returns the tokens that the receiver holds and has no right to.
local function renew_leases()
  local lost, held = {}, {}
  for at = FIRST_RESULT + result_count * RESULT_ARGUMENTS, #ARGV, 2 do
    local token, claim = ARGV[at], claims[ARGV[at]]
    if claim and claim.holder == me then
      held[token] = true
      local started = paused == 1 and ARGV[at + 1] == '1'
      if claim.deadline_ms - now_ms < lease_ms * 0.8 or (started and not claim.is_known_started) then
        call('HSET', endpoint .. 'claims', token,
          claim_text(claim.position, started and '1' or '0', claim.number))
      end
    else
      lost[#lost + 1] = token
    end
  end

  for token, claim in pairs(claims) do
    if not held[token] then
      local is_mine = claim.holder == me
      -- Mine but not held: its reply was lost. A later number means that this sync is a
      -- straggler from a connection that was given up.
      if (is_mine and tonumber(claim.number) < number) or
          (not is_mine and is_restart and claim.identity == identity) or
          (not is_mine and may_take_over and claim.deadline_ms < now_ms) then
        release(token, 'pending')
      end
    end
  end
  return lost
end

local function split_scored(scored)
  local members, scores = {}, {}
  for i = 1, #scored / 2 do
    members[i], scores[i] = scored[2 * i - 1], scored[2 * i]
  end
  return members, scores
end

-- Skips every waiting event but the newest. Returns false while some are left to skip.
local function skip_superseded()
  local newest = 0
  for _, state in ipairs { 'pending', 'retrying' } do
    newest = math.max(newest, call('ZRANGE', endpoint .. state, '-1', '-1', 'WITHSCORES')[2] or 0)
  end
  for _, state in ipairs { 'pending', 'retrying' } do
    local older = call('ZRANGEBYSCORE', endpoint .. state, '-inf', '(' .. digits(newest),
      'WITHSCORES', 'LIMIT', '0', STEP)
    local tokens, positions = split_scored(older)
    if #tokens > 0 then
      move_all(tokens, state, 'skipped', positions)
    end
    if #tokens == STEP then
      return false
    end
  end
  return true
end

local taken, taken_bytes = {}, 0
local function take(candidates, state, positions)
  local tokens, fields = {}, {}
  local tries = #candidates > 0 and call('HMGET', endpoint .. 'tries', unpack(candidates))
  for i, token in ipairs(candidates) do
    if taken_bytes > REPLY_BYTES then
      again_ms = 0
      break
    end
    local record = call('HGET', endpoint .. 'events', token) or ''
    taken[#taken + 1], taken_bytes = { token, tonumber(tries[i] or 0), record }, taken_bytes + #record
    tokens[i], fields[2 * i - 1], fields[2 * i] = token, token, claim_text(positions[i], '0', ARGV[2])
  end
  if #tokens > 0 then
    move_all(tokens, state, 'running', positions)
    call('HSET', endpoint .. 'claims', unpack(fields))
  end
end

local function claim_more()
  if strict and next(claims) then
    return
  end
  if coalesce and not skip_superseded() then
    again_ms = 0
    return
  end
  wanted = strict and 1 or wanted

  local soonest, due_ms = split_scored(call('ZRANGE', endpoint .. 'due', '0', digits(wanted - 1), 'WITHSCORES'))
  local due, positions = {}, {}
  for i, token in ipairs(soonest) do
    if due_ms[i] - now_ms > 0 then
      again_ms = again_ms == 0 and 0 or due_ms[i] - now_ms
      break
    end
    due[i], positions[i] = token, call('ZSCORE', endpoint .. 'retrying', token)
  end
  take(due, 'retrying', positions)

  if #taken < wanted and not (strict and soonest[1]) then
    local oldest, order = split_scored(
      call('ZRANGE', endpoint .. 'pending', '0', digits(wanted - #taken - 1), 'WITHSCORES'))
    take(oldest, 'pending', order)
  end
end

for taken_before = 0, result_count - 1, STEP do
  take_results(FIRST_RESULT + taken_before * RESULT_ARGUMENTS, math.min(STEP, result_count - taken_before))
end
local lost = has_leases and renew_leases() or {}
move_released()
if trim_history(tonumber(ARGV[6]), tonumber(ARGV[7])) == STEP then
  again_ms = 0
end
if wanted > 0 and paused == 0 then
  claim_more()
end
if releases.pending then
  announce('changed')
end
return { paused, again_ms, lost, taken }
