-- Keeps a keyed endpoint's index up to date, so that choosing never looks at a key that must wait.
-- 'ready_keys' has the keys whose next event is new, and 'due_keys' those whose next is a retry.
local MOST_PER_SYNC = 4 * STEP -- More work than this is left to the next sync.
local TAKE_OVER_KEYING_MS = 15000

-- Runs a command on a sorted set, and returns the members and their scores.
local function scored(...)
  local reply, members, scores = call(...), {}, {}
  for i = 1, #reply / 2 do
    members[i], scores[i] = reply[2 * i - 1], reply[2 * i]
  end
  return members, scores
end

local function call_in_steps(verb, name, arguments)
  for first = 1, #arguments, 2 * STEP do
    call(verb, endpoint .. name, unpack(arguments, first, math.min(first + 2 * STEP - 1, #arguments)))
  end
end

local changed_keys = {}
function note_changed_keys(keys)
  for i = 1, #keys do
    changed_keys[keys[i]] = true
  end
end

local function take_changed_keys()
  local keys = {}
  for key in pairs(changed_keys) do
    keys[#keys + 1] = key ~= UNKNOWN_KEY and key or nil
  end
  changed_keys = {}
  return keys
end

local function store_changed_keys()
  call_in_steps('SADD', 'changed_keys', take_changed_keys())
end

local my_mark = request.key_mark and digits(request.key_mark) or false
local function start_index_anew()
  call('UNLINK', endpoint .. 'by_key', endpoint .. 'ready_keys', endpoint .. 'due_keys', endpoint .. 'changed_keys',
    endpoint .. 'bursts')
  set_flag('indexed', false)
  set_flag('key_mark', my_mark)
  set_flag('keyed_ms', my_mark and digits(now_ms))
  key_marks[endpoint], known_keys, changed_keys = my_mark, {}, {}
end

-- While receivers disagree about the settings, the index follows the one that loaded its own last.
local function fit_index_to_settings()
  if flags.key_mark ~= my_mark and (request.is_reconfigured or not flags.key_mark) then
    start_index_anew()
  end
  if request.is_reconfigured and not request.debounce_ms then
    call('UNLINK', endpoint .. 'bursts')
  end
  if not my_mark then
    return
  end
  local rules = string.format('%d %d %d', request.strict or 0, request.coalesce or 0, request.debounce_ms or 0)
  if flags.key_rules ~= rules and (request.is_reconfigured or not flags.indexed) then
    set_flag('indexed', false)
    set_flag('key_rules', rules)
  elseif flags.key_rules ~= rules then
    set_flag('key_rules', 'mixed')
  end
end

-- Intake does not touch the index. This adds what has arrived since the last sync or, to a new index,
-- all unfinished events. Returns whether it has reached the end.
local NEXT_TO_INDEX = { running = 'retrying', retrying = 'pending' }
local function catch_up()
  local state, after = (flags.indexed or 'running -1'):match('^(%a+) (.*)$')
  local count, is_complete = 0, false
  while count < MOST_PER_SYNC and not is_complete do
    local tokens, positions =
        scored('ZRANGEBYSCORE', endpoint .. state, '(' .. after, '+inf', 'WITHSCORES', 'LIMIT', '0', STEP)
    if #tokens > 0 then
      add_to_index(tokens, state, positions)
      count, after = count + #tokens, positions[#tokens]
    end
    if #tokens < STEP and NEXT_TO_INDEX[state] then
      state, after = NEXT_TO_INDEX[state], '-1'
    else
      is_complete = #tokens < STEP
    end
  end
  set_flag('indexed', state .. ' ' .. after)
  return is_complete
end

local function position_of(event)
  return event.kind == PENDING and event.order or call('ZSCORE', endpoint .. 'retrying', event.token) or '0'
end

-- Skips every waiting event of that key but the newest, or STEP of them. Returns how many it saw.
local function skip_superseded_of(key)
  local waiting, newest, first_arrival = entries_of(key, RETRYING, STEP), nil, nil
  for i, entry in ipairs(waiting) do
    local event = read_entry(entry)
    waiting[i], event.position = event, position_of(event)
    newest = newest and newest.position - event.position > 0 and newest or event
    first_arrival = first_arrival or (event.kind == PENDING and event.position)
  end
  for _, event in ipairs(waiting) do
    if event ~= newest then
      plan_move(event.token, event.kind == PENDING and 'pending' or 'retrying', 'skipped', event.position)
    end
  end
  if request.debounce_ms and first_arrival then
    call('HSETNX', endpoint .. 'bursts', key, digits(math.min(first_arrival, now_us)))
  elseif request.debounce_ms and #waiting < STEP then
    call('HDEL', endpoint .. 'bursts', key)
  end
  return #waiting
end

-- Returns the keys that have nothing left to skip. The others stay changed.
local function coalesce_keys(keys)
  local finished, unfinished, count = {}, {}, 0
  for _, key in ipairs(keys) do
    local seen = not has_value(key) and 0 or count < MOST_PER_SYNC and skip_superseded_of(key) or STEP
    table.insert(seen < STEP and finished or unfinished, key)
    count = count + math.max(seen - 1, 0)
  end
  make_moves()
  changed_keys = {}
  note_changed_keys(unfinished)
  return finished, unfinished
end

local function ready_us(key, new)
  if not request.debounce_ms then
    return new.order
  end
  return digits(has_value(key) and debounce_ends_us(request, key, tonumber(new.order)) or math.min(new.order, now_us))
end

local function withdraw_keys(keys)
  for _, name in ipairs { 'ready_keys', 'due_keys' } do
    if #keys > 0 and call('EXISTS', endpoint .. name) == 1 then
      call_in_steps('ZREM', name, keys)
    end
  end
end

local function retried_last_entry(key)
  return key .. RETRIED_LAST
end

-- Returns each key's first entry, or nil if the index is so long that asking for these keys is quicker.
local function first_entries(key_count)
  if call('ZCARD', endpoint .. 'by_key') > 4 * key_count then
    return nil
  end
  local entries, firsts = call('ZRANGE', endpoint .. 'by_key', '0', '-1'), {}
  for i = #entries, 1, -1 do
    firsts[entries[i]:sub(1, 16)] = entries[i]
  end
  return firsts
end

-- Lists each changed key anew by what it has to run next.
local just_offered = {} -- for the keys that have only a new event to offer
local function offer_changed_keys()
  local stored_keys = call('SPOP', endpoint .. 'changed_keys', MOST_PER_SYNC)
  note_changed_keys(stored_keys)
  local keys, unfinished, ready, due = take_changed_keys(), {}, {}, {}
  withdraw_keys(keys)
  if request.coalesce then
    keys, unfinished = coalesce_keys(keys)
  end
  local firsts = #keys > 1 and first_entries(#keys)
  for _, key in ipairs(keys) do
    local retry, new, has_retried = next_of_key(request, key, firsts)
    just_offered[key] = not retry and not has_retried and new
    if retry then
      due[#due + 1], due[#due + 2] = retry.order, key
    end
    if new then
      ready[#ready + 1], ready[#ready + 2] = ready_us(key, new), key
    elseif has_retried and not retry then
      call('ZREM', endpoint .. 'by_key', retried_last_entry(key))
    end
  end
  call_in_steps('ZADD', 'ready_keys', ready)
  call_in_steps('ZADD', 'due_keys', due)
  if #stored_keys == MOST_PER_SYNC or #unfinished > 0 then
    sync_again_in(0)
  end
end

-- An event with an unknown key may belong to any, so nothing after it starts until the receiver has
-- worked it out (rekey.c). Returns the position up to which events may start.
local unknown_tokens = {}
local function ask_for_unknown_keys()
  local entries = entries_of(UNKNOWN_KEY, RUNNING, '256')
  if #entries == 0 then
    return math.huge
  elseif flags.key_mark == my_mark then
    for i, entry in ipairs(entries) do
      unknown_tokens[i] = read_entry(entry).token
    end
    set_flag('keyed_ms', digits(now_ms))
  elseif math.abs(now_ms - (flags.keyed_ms or 0)) > TAKE_OVER_KEYING_MS then
    start_index_anew()
    sync_again_in(0)
    return 0
  end
  sync_again_in(POLL_MS)
  local first = read_entry(entries[1])
  if not KIND_OF[state_of(first.token) or ''] then -- Another program has damaged its state's set.
    call('ZREM', endpoint .. 'by_key', first.entry)
  end
  return first.kind == PENDING and tonumber(first.order) or 0
end

-- Returns the position up to which events may start.
local function update_index()
  local is_complete = catch_up()
  offer_changed_keys()
  if not is_complete then
    sync_again_in(0)
    return 0
  end
  return ask_for_unknown_keys()
end
