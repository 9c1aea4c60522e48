-- Goes before every script: the keys of one endpoint, and the moves between states.
-- docs/internals/formats.md describes the keys. Tokens and positions stay strings: Lua would round them.
local call = redis.call
local endpoint, store = KEYS[1], KEYS[2] -- "PREFIX:{NAME}:" and "PREFIX:"

local STATES = { 'pending', 'running', 'retrying', 'done', 'dead', 'ignored', 'skipped' }
local IS_HISTORY = { done = true, ignored = true, skipped = true }
local BOOKKEEPING_BYTES = 400 -- what Redis spends on a finished event beside its content

local time = call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)

local function digits(number)
  return string.format('%d', number)
end

local function body_key(token) -- where a large body is kept
  return endpoint .. 'body:' .. token
end

-- Redis checks its memory only until a script's first write, and deleting is always allowed.
local function write_even_if_full()
  call('DEL', endpoint .. 'nothing')
end

-- Wakes the receivers that wait. what is 'arrived', with a count, or 'changed'.
local function announce(what, count)
  call('XADD', endpoint .. 'stream', 'MAXLEN', '~', '100', '*', what, count or '')
end

-- An event is in exactly one state's set, scored by its position in the order of arrival.
local function state_of(token)
  for _, state in ipairs(STATES) do
    local position = call('ZSCORE', endpoint .. state, token)
    if position then
      return state, position
    end
  end
end

local function weight_of(token)
  return BOOKKEEPING_BYTES + call('HSTRLEN', endpoint .. 'events', token) +
      call('STRLEN', body_key(token)) + call('STRLEN', endpoint .. 'attempts:' .. token)
end

local function count_history(tokens, sign)
  local bytes = 0
  for _, token in ipairs(tokens) do
    bytes = bytes + weight_of(token)
  end
  call('HINCRBY', endpoint .. 'control', 'history_bytes', digits(sign * bytes))
end

-- A call costs more than the work that it does, so these take up to STEP events at once.
local STEP = 500

local function enter_all(tokens, state, positions)
  local scored = {}
  for i, token in ipairs(tokens) do
    scored[2 * i - 1], scored[2 * i] = positions[i], token
  end
  call('ZADD', endpoint .. state, unpack(scored))
  if IS_HISTORY[state] then
    local now = digits(now_ms)
    for i = 1, #scored, 2 do
      scored[i] = now
    end
    call('ZADD', endpoint .. 'history', unpack(scored))
    count_history(tokens, 1)
  end
end

local function leave_all(tokens, state)
  call('ZREM', endpoint .. state, unpack(tokens))
  if IS_HISTORY[state] then
    call('ZREM', endpoint .. 'history', unpack(tokens))
    count_history(tokens, -1)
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
end

local function enter(token, state, position)
  enter_all({ token }, state, { position })
end

local function leave(token, state)
  leave_all({ token }, state)
end

-- Removes an event whole. Its id stays remembered.
local function forget(token, state)
  leave(token, state)
  delete_contents({ token })
end

-- Forgets the oldest finished events, STEP of them at most. Returns how many.
local function trim_history(max_age_ms, max_bytes)
  local bytes = tonumber(call('HGET', endpoint .. 'control', 'history_bytes') or 0)
  local tokens, oldest, at = {}, {}, 1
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
    call('HSET', endpoint .. 'control', 'history_bytes', digits(bytes))
    delete_contents(tokens)
  end
  return #tokens
end

-- Reads a value of 'claims'. is_known_started means that its hook had started when its receiver saw a pause.
local function read_claim(value)
  local deadline_ms, position, started, holder, identity, number =
      value:match('^(%d+) (%d+) (%d) (([^:]*):[^:]*):(%d+)$')
  -- One that cannot be read belongs to nobody, and its lease is over.
  return {
    deadline_ms = tonumber(deadline_ms) or 0, position = position or '0', holder = holder,
    identity = identity, number = number, is_known_started = started == '1',
  }
end
