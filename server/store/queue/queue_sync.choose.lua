-- Chooses which waiting events run next. Every rule about order belongs here.

-- The first count members of a sorted set whose score, a time in units of unit_ms, has come.
local function whose_time_has_come(name, count, unit_ms)
  local members, times = scored('ZRANGE', endpoint .. name, '0', digits(count - 1), 'WITHSCORES')
  for i, at_time in ipairs(times) do
    local left_ms = at_time * unit_ms - now_us / 1000
    if left_ms > 0 then
      sync_again_in(left_ms)
      return { unpack(members, 1, i - 1) }, true
    end
  end
  return members, #members > 0
end

-- Retries and new events take turns. event_of gives the event for a member of either list, or nil.
local function take_in_turns(retries, new, wanted, event_of)
  local events, next_retry, next_new, is_retrys_turn = {}, 1, 1, not flags.retried_last
  while #events < wanted and (retries[next_retry] or new[next_new]) do
    local event
    if retries[next_retry] and (is_retrys_turn or not new[next_new]) then
      event, next_retry = event_of(retries[next_retry], 'retrying'), next_retry + 1
    else
      event, next_new = event_of(new[next_new], 'pending', next_new), next_new + 1
    end
    if event then
      events[#events + 1], is_retrys_turn = event, event.state == 'pending'
    end
  end
  take(events)
  return events
end

-- Skips every waiting event but the newest. Returns false while some are left to skip.
local function skip_superseded()
  local newest = math.max(newest_position('pending'), newest_position('retrying'))
  for _, state in ipairs { 'pending', 'retrying' } do
    local tokens, positions =
        scored('ZRANGEBYSCORE', endpoint .. state, '-inf', '(' .. digits(newest), 'WITHSCORES', 'LIMIT', '0', STEP)
    if #tokens > 0 then
      move_all(tokens, state, 'skipped', positions)
    end
    if #tokens == STEP then
      return false
    end
  end
  return true
end

local function note_burst()
  local first_arrival = call('ZRANGE', endpoint .. 'pending', '0', '0', 'WITHSCORES')[2]
  if first_arrival then
    call('HSETNX', endpoint .. 'bursts', '', digits(math.min(first_arrival, now_us)))
  else
    call('HDEL', endpoint .. 'bursts', '')
  end
end

-- In strict order one event runs at a time, and none overtakes a retry.
local function choose_of_all(wanted)
  if request.strict and next(claims) then
    return
  elseif request.debounce_ms then
    note_burst()
  end
  if request.coalesce and not skip_superseded() then
    return sync_again_in(0)
  end
  wanted = request.strict and 1 or wanted
  local retries, has_retries = whose_time_has_come('due', wanted, 1)
  local new, positions = {}, {}
  if not (request.strict and has_retries) then
    new, positions = scored('ZRANGE', endpoint .. 'pending', '0', digits(wanted - 1), 'WITHSCORES')
  end
  if request.debounce_ms and new[1] then
    local left_us = debounce_ends_us(request, '', tonumber(positions[1])) - now_us
    if left_us > 0 then
      return sync_again_in(left_us / 1000)
    end
    call('HDEL', endpoint .. 'bursts', '')
  end
  take_in_turns(retries, new, wanted, function(token, state, i)
    return { token = token, state = state, position = positions[i] or call('ZSCORE', endpoint .. state, token) or '0' }
  end)
end

local function note_keys_taken(events)
  local keys, not_retried = {}, {}
  for i = 1, taken_count do
    local event = events[i]
    keys[i], changed_keys[event.key] = event.key, nil
    if event.state == 'retrying' then -- The entry is removed by name too, in case 'due' was damaged.
      call('ZREM', endpoint .. 'by_key', event.entry)
      call('ZADD', endpoint .. 'by_key', '0', retried_last_entry(event.key))
    elseif event.has_retried then
      not_retried[#not_retried + 1] = retried_last_entry(event.key)
    end
  end
  withdraw_keys(keys)
  call_in_steps('ZREM', 'by_key', not_retried)
  call_in_steps('HDEL', 'bursts', request.debounce_ms and keys or {})
end

-- Takes one event at most of each key. What a key offered is checked, since it may be out of date.
local function choose_by_key(wanted, before_position)
  local retries, is_seen = whose_time_has_come('due_keys', wanted, 1), {}
  local new = request.debounce_ms and whose_time_has_come('ready_keys', wanted, 0.001) or
      call('ZRANGE', endpoint .. 'ready_keys', '0', digits(wanted - 1))
  note_keys_taken(take_in_turns(retries, new, wanted, function(key)
    if is_seen[key] then
      return sync_again_in(0)
    end
    is_seen[key] = true
    local retry, event, has_retried = nil, just_offered[key], nil
    if not event then
      retry, event, has_retried = next_of_key(request, key)
    end
    event = retry and tonumber(retry.order) <= now_ms and retry or event
    if not event then
      changed_keys[key] = true
      return sync_again_in(0)
    end
    known_keys[event.token] = key
    event.key, event.has_retried, event.position = key, has_retried, position_of(event)
    event.state = event.kind == PENDING and 'pending' or 'retrying'
    return (event.kind == RETRYING or tonumber(event.position) < before_position) and event or nil
  end))
end

local function is_erased_event_running()
  for _, erasure in ipairs(erasures_under_way()) do
    if tonumber(erasure) then
      return true
    end
  end
end

-- A start that comes a little late does not delay the next, or a high rate would never be reached.
local RATE_SLACK_US = 10000 -- as in rules.c

local function choose(wanted, before_position)
  local allowed_us = rate_allows_us(request)
  local left_ms = math.max((tonumber(flags.retry_after) or 0) - now_ms, (allowed_us - now_us) / 1000)
  if (tonumber(flags.started_us) or 0) > now_us then
    set_flag('started_us', digits(now_us))
  end
  if left_ms > 0 then
    return sync_again_in(left_ms)
  elseif (my_mark or request.strict) and is_erased_event_running() then
    return sync_again_in(POLL_MS)
  end

  local slot_us = math.max(allowed_us, now_us - RATE_SLACK_US)
  if request.interval_us then
    wanted = math.min(wanted, 1 + math.floor((now_us - slot_us) / request.interval_us))
  end
  if not my_mark then
    choose_of_all(wanted)
  elseif before_position > 0 then
    choose_by_key(wanted, before_position)
  end
  if request.interval_us and taken_count > 0 then
    set_flag('started_us', digits(slot_us + (taken_count - 1) * request.interval_us))
    sync_again_in((rate_allows_us(request) - now_us) / 1000)
  end
end
