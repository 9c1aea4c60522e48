-- The index of a keyed endpoint's unfinished events. Its queue builds it, and every move between
-- states keeps it right. An entry is a key, a kind, 16 digits that order that kind, and a token.
local RUNNING, RETRIED_LAST, RETRYING, PENDING = '0', '1', '2', '3'
local KIND_OF = { running = RUNNING, retrying = RETRYING, pending = PENDING }
local UNKNOWN_KEY = string.rep('\0', 16) -- for an event that came under another `key` setting

-- A key starts with a mark of the setting that made it. Without an index, the endpoint has no mark.
local key_marks, known_keys = {}, {}
local function key_mark()
  if key_marks[endpoint] == nil then
    key_marks[endpoint] = call('HGET', endpoint .. 'flags', 'key_mark')
  end
  return key_marks[endpoint]
end

local function read_keys(tokens)
  local mark, keys = struct.pack('<I4', key_mark()), call('HMGET', endpoint .. 'keys', unpack(tokens))
  for i = 1, #tokens do
    local key = keys[i]
    known_keys[tokens[i]] = key and key:sub(1, 4) == mark and key or UNKNOWN_KEY
  end
end

-- The queue looks at these keys again in its next sync. A sync replaces this function.
local function note_changed_keys(keys)
  call('SADD', endpoint .. 'changed_keys', unpack(keys))
end

local function sixteen_digits(text)
  return #text == 16 and text or string.format('%016d', text)
end

-- Call it while the events are in that state. positions may be nil.
local function index_entries(tokens, state, positions)
  local entries, keys, kind = {}, {}, KIND_OF[state]
  for i = 1, #tokens do
    local token = tokens[i]
    if not known_keys[token] then
      read_keys(tokens)
    end
    local order = state == 'retrying' and call('ZSCORE', endpoint .. 'due', token) or
        state == 'pending' and (positions and positions[i] or call('ZSCORE', endpoint .. state, token))
    keys[i] = known_keys[token]
    entries[i] = keys[i] .. kind .. (order and sixteen_digits(order) or '0000000000000000') .. token
  end
  note_changed_keys(keys)
  return entries
end

local function add_to_index(tokens, state, positions)
  if KIND_OF[state] and key_mark() then
    local entries, scored = index_entries(tokens, state, positions), {}
    for i = 1, #entries do
      scored[2 * i - 1], scored[2 * i] = '0', entries[i]
    end
    call('ZADD', endpoint .. 'by_key', unpack(scored))
  end
end

local function remove_from_index(tokens, state, positions)
  if KIND_OF[state] and key_mark() then
    call('ZREM', endpoint .. 'by_key', unpack(index_entries(tokens, state, positions)))
  end
end
