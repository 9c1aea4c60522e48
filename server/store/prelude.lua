-- Goes before every script: the keys, and the accounts of what each endpoint holds.
-- docs/internals/formats.md describes the keys. Tokens and positions stay strings: Lua would round them.
local call = redis.call
local endpoint, store = KEYS[1], KEYS[2] -- "PREFIX:{NAME}:" and "PREFIX:"

local STATES = { 'pending', 'running', 'retrying', 'done', 'dead', 'ignored', 'skipped' }
local IS_HISTORY = { done = true, ignored = true, skipped = true }

local time = call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)

local function digits(number)
  return string.format('%d', number)
end

-- For the scripts that work on several endpoints.
local function use_endpoint(name)
  endpoint = store .. '{' .. name .. '}:'
end

local function endpoint_name()
  return endpoint:sub(#store + 2, -3)
end

local function body_key(token) -- where a separate body is kept
  return endpoint .. 'body:' .. token
end

-- Redis checks its memory only until a script's first write, and deleting is always allowed.
local function write_even_if_full()
  call('DEL', endpoint .. 'nothing')
end

-- Call this before an endpoint gets its first event. A receiver of format 1 that is still connected
-- expects a hash at 'control', and so fails before it can touch the queue.
local function register_endpoint()
  call('SADD', store .. 'endpoints', endpoint_name())
  call('SET', endpoint .. 'control', 'format 2')
end

-- Wakes the receivers that wait. what is 'arrived' or 'changed', and names are parted by spaces.
-- Receivers that cannot read the news poll instead, so a failure here only delays them.
local function announce(what, names)
  redis.pcall('XADD', store .. 'news', 'MAXLEN', '~', '500', '*', what, names or endpoint_name())
end

-- An endpoint has three accounts: the bytes of all its 'events', the part of those that is
-- 'history', and the number of its 'ids' and guards.
local function account(kind)
  return tonumber(call('HGET', store .. 'accounts', endpoint_name() .. ' ' .. kind) or 0)
end

local function charge(amount, kind)
  if amount ~= 0 then
    call('HINCRBY', store .. 'accounts', endpoint_name() .. ' ' .. (kind or 'events'), digits(amount))
  end
end

-- What Redis spends on an event beside its content, once it has been tried. An event is charged
-- that from the start, so that a failing hook cannot use more room than was granted.
local BOOKKEEPING_BYTES = 700 -- the same as USAGE_EVENT_BYTES in usage.h

-- A script that knows the size of an event's record, body and log notes it here, and saves three calls.
local known_sizes = {}

local function weight_of(token)
  return BOOKKEEPING_BYTES + (known_sizes[token] or call('HSTRLEN', endpoint .. 'events', token) +
    call('STRLEN', body_key(token)) + call('STRLEN', endpoint .. 'attempts:' .. token))
end

local function weight_of_all(tokens)
  local bytes = 0
  for i = 1, #tokens do
    bytes = bytes + weight_of(tokens[i])
  end
  return bytes
end

--include prelude.keys.lua
--include prelude.states.lua
