-- The value of an id's or a guard's key is its event's position, which also tells when the event
-- was stored. If it arrived at another time, a space and that time follow, in ms. Format 1 stored the
-- event's token for an id and 1 for a guard, and those keys stay as they are until they expire.
local function is_format_1(value)
  return value == '1' or (#value == 19 and not value:find(' '))
end

-- Returns the event's token, or nil if it is no longer held.
local function token_of_id(value)
  if is_format_1(value) then
    return state_of(value) and value
  end
  local position = value:match('^%d+') or '0'
  for _, state in ipairs(STATES) do
    local token = call('ZRANGEBYSCORE', endpoint .. state, position, position)[1]
    if token then
      return token
    end
  end
end

-- Returns nil where the value does not tell.
local function arrival_of_id(value)
  local position, arrived_ms = value:match('^(%d+) ?(%d*)$')
  if position and not is_format_1(value) then
    return math.min(tonumber(arrived_ms) or math.floor(position / 1000), now_ms)
  end
end

-- Ids expire unseen, so 'id_expiry' notes roughly when how many will, for the sweep to subtract.
local function expect_expiry(count, left_ms)
  local step_ms = 2 ^ math.floor(math.log(math.max(left_ms, 1000) / 16) / math.log(2))
  call('HINCRBY', endpoint .. 'id_expiry', digits(math.ceil((now_ms + left_ms) / step_ms) * step_ms), digits(count))
end

-- One step of a scan over the keys of every endpoint, or only over this one's. Calls visit with each
-- key and its kind, such as 'id', as that key's endpoint. Returns the next cursor.
local function scan_keys(cursor, only_this_endpoint, visit)
  local start = (only_this_endpoint and endpoint or store .. '{'):gsub('[%[%]*?\\]', '\\%0')
  local step = call('SCAN', cursor, 'MATCH', start .. '*', 'COUNT', '1000')
  for _, key in ipairs(step[2]) do
    local name, kind = key:match('^{([^}]*)}:([%a_]+)', #store + 1)
    if name then
      use_endpoint(name)
      visit(key, kind)
    end
  end
  return step[1]
end
