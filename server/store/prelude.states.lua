-- The moves between states, and the end of an event.

-- An event is in exactly one state's set, scored by its position in the order of arrival.
local function state_of(token)
  for _, state in ipairs(STATES) do
    local position = call('ZSCORE', endpoint .. state, token)
    if position then
      return state, position
    end
  end
end

local function newest_position(state) -- or 0 if no event is in that state
  return tonumber(call('ZRANGE', endpoint .. state, '-1', '-1', 'WITHSCORES')[2] or 0)
end

-- The attempts used by an event that 'tries' does not list. Most events never need an entry.
local function usual_tries(state)
  return state == 'done' and '1' or '0'
end

-- A call costs more than the work that it does, so these take up to STEP events at once.
local STEP = 500

-- A pending event past the position 'untried_after' came from accept.lua, and has no attempt log.
local function note_pending_again(positions)
  local untried_after = tonumber(call('HGET', endpoint .. 'flags', 'untried_after'))
  if untried_after then
    call('HSET', endpoint .. 'flags', 'untried_after', digits(math.max(untried_after, unpack(positions))))
  end
end

-- An event that is to be retrying must be in 'due' first.
local function enter_all(tokens, state, positions)
  local scored = {}
  for i = 1, #tokens do
    scored[2 * i - 1], scored[2 * i] = positions[i], tokens[i]
  end
  if state == 'pending' then
    note_pending_again(positions)
  end
  call('ZADD', endpoint .. state, unpack(scored))
  add_to_index(tokens, state, positions)
  if IS_HISTORY[state] then
    local now = digits(now_ms)
    for i = 1, #scored, 2 do
      scored[i] = now
    end
    call('ZADD', endpoint .. 'history', unpack(scored))
    charge(weight_of_all(tokens), 'history')
  end
end

-- positions may be nil.
local function leave_all(tokens, state, positions)
  remove_from_index(tokens, state, positions)
  call('ZREM', endpoint .. state, unpack(tokens))
  if IS_HISTORY[state] then
    call('ZREM', endpoint .. 'history', unpack(tokens))
    charge(-weight_of_all(tokens), 'history')
  elseif state == 'retrying' then
    call('ZREM', endpoint .. 'due', unpack(tokens))
  elseif state == 'running' then
    call('HDEL', endpoint .. 'claims', unpack(tokens))
  end
end

local function delete_contents(tokens)
  local keys = {}
  for i, token in ipairs(tokens) do
    keys[2 * i - 1], keys[2 * i] = body_key(token), endpoint .. 'attempts:' .. token
  end
  call('DEL', unpack(keys))
  call('HDEL', endpoint .. 'events', unpack(tokens))
  call('HDEL', endpoint .. 'tries', unpack(tokens))
  call('HDEL', endpoint .. 'replays', unpack(tokens))
  call('HDEL', endpoint .. 'keys', unpack(tokens))
end

local function enter(token, state, position)
  enter_all({ token }, state, { position })
end

local LEASE_MS = 15000 -- TRUSTED_MS in machine.c depends on it.

-- Removes events whole. Their ids stay remembered. The hook of a running one has yet to be stopped.
local function forget_all(tokens, state, positions)
  for _, token in ipairs(state == 'running' and tokens or {}) do
    call('ZADD', endpoint .. 'erasures', digits(now_ms + LEASE_MS), token)
  end
  leave_all(tokens, state, positions)
  charge(-weight_of_all(tokens))
  delete_contents(tokens)
end

-- Forgets the oldest finished events, STEP of them at most. Returns how many.
local function trim_history(max_age_ms, max_bytes)
  local before = account('history')
  local bytes, tokens, oldest, at = before, {}, {}, 1
  while bytes > 0 and #tokens < STEP do
    if at > #oldest then
      oldest, at = call('ZRANGE', endpoint .. 'history', #tokens, 2 * #tokens, 'WITHSCORES'), 1
    end
    if not oldest[at] or (bytes <= max_bytes and now_ms - oldest[at + 1] < max_age_ms) then
      break
    end
    tokens[#tokens + 1], bytes, at = oldest[at], bytes - weight_of(oldest[at]), at + 2
  end
  if #tokens > 0 then
    for state in pairs(IS_HISTORY) do
      call('ZREM', endpoint .. state, unpack(tokens))
    end
    call('ZREMRANGEBYRANK', endpoint .. 'history', '0', #tokens - 1)
    charge(bytes - before, 'history')
    charge(bytes - before)
    delete_contents(tokens)
  end
  return #tokens
end

-- Reads a value of 'claims'. is_known_started means that its hook had started when its receiver saw a pause.
local function read_claim(value)
  local deadline_ms, position, marks, holder, identity, number =
      value:match('^(%d+) (%d+) (%d) (([^:]*):[^:]*):(%d+)$')
  -- One that cannot be read belongs to nobody, and its lease is over.
  return {
    deadline_ms = tonumber(deadline_ms) or 0, position = position or '0', holder = holder,
    identity = identity, number = number,
    is_known_started = marks == '1' or marks == '3', saw_erasure = marks == '2' or marks == '3',
  }
end

local function claim_text(claim)
  local marks = (claim.is_known_started and 1 or 0) + (claim.saw_erasure and 2 or 0)
  return string.format('%d %s %d %s:%s', claim.deadline_ms, claim.position, marks, claim.holder, claim.number)
end

-- Ends what 'erasures' has under that name. The attempts that are under way may have printed what
-- was erased, so their claims are marked, and they will keep no output.
local function end_erasure(name)
  call('ZREM', endpoint .. 'erasures', name)
  call('ZREMRANGEBYSCORE', endpoint .. 'erasures', '-inf', digits(now_ms))
  local stored = call('HGETALL', endpoint .. 'claims')
  for i = 1, #stored, 2 do
    local claim = read_claim(stored[i + 1])
    if claim.holder and not claim.saw_erasure then
      claim.saw_erasure = true
      call('HSET', endpoint .. 'claims', stored[i], claim_text(claim))
    end
  end
end
