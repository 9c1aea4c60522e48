-- Says why events wait. ARGV: the endpoint's rules, which end with 'token' and a count; then the tokens.
-- Returns for each { a reason as waiting.h numbers them, the time in ms when it ends or 0 }.
--include queue.rules.lua
local NONE, PAUSE, RETRY_AFTER, RETRY, KEY, DEBOUNCE, RATE, TURN = 0, 1, 2, 3, 4, 5, 6, 7
local rules, at = read_request(1, 'token')

local function reason_of(token)
  local state, position = state_of(token)
  if state ~= 'pending' and state ~= 'retrying' then
    return { NONE, 0 }
  elseif flags.paused then
    return { PAUSE, 0 }
  end

  local retry_after_ms = tonumber(flags.retry_after) or 0
  local due_ms = tonumber(call('ZSCORE', endpoint .. 'due', token)) or 0
  if math.max(retry_after_ms, due_ms) > now_ms then
    return retry_after_ms > due_ms and { RETRY_AFTER, retry_after_ms } or { RETRY, due_ms }
  end

  local key = ''
  if rules.key_mark and flags.key_mark then
    read_keys({ token })
    key = known_keys[token]
    local first = read_entry(entries_of(key, RUNNING, '1')[1])
    local retry, new = next_of_key(rules, key)
    local is_next = (retry and retry.token == token) or (new and new.token == token)
    local is_behind = first and (first.kind == RUNNING or ((retry or new) and not is_next and
        (not rules.coalesce or not has_value(key)) and (new or rules.strict or tonumber(retry.order) <= now_ms)))
    if is_behind then
      return { KEY, 0 }
    end
  end

  local is_debounced = rules.debounce_ms and state == 'pending' and (key == '' or has_value(key))
  local quiet_us = is_debounced and debounce_ends_us(rules, key, tonumber(position)) or 0
  if quiet_us > now_us then
    return { DEBOUNCE, math.ceil(quiet_us / 1000) }
  end
  return { rate_allows_us(rules) > now_us and RATE or TURN, 0 }
end

local reasons = {}
for i = at, #ARGV do
  reasons[i - at + 1] = reason_of(ARGV[i])
end
return reasons
