-- Chooses which waiting events run next. Every rule about order belongs here. It claims events
-- with take, and lowers again_ms to the time until one that must wait is ready.

-- Runs a command on a sorted set, and returns the members and their scores.
local function scored(...)
  local reply, members, scores = call(...), {}, {}
  for i = 1, #reply / 2 do
    members[i], scores[i] = reply[2 * i - 1], reply[2 * i]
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

-- Takes up to count retries that are due. Returns whether there were any retries, due or not.
local function take_retries(count)
  local soonest, due_ms = scored('ZRANGE', endpoint .. 'due', '0', digits(count - 1), 'WITHSCORES')
  local due, positions = {}, {}
  for i, token in ipairs(soonest) do
    if due_ms[i] - now_ms > 0 then
      again_ms = math.min(again_ms, due_ms[i] - now_ms)
      break
    end
    due[i], positions[i] = token, call('ZSCORE', endpoint .. 'retrying', token)
  end
  take(due, 'retrying', positions)
  return #soonest > 0
end

-- Due retries go first. In strict order one event runs at a time, and none overtakes a retry.
local function choose(wanted)
  if retry_after_ms > now_ms then
    again_ms = math.min(again_ms, retry_after_ms - now_ms)
    return
  elseif request.strict and next(claims) then
    return
  elseif request.coalesce and not skip_superseded() then
    again_ms = 0
    return
  end
  wanted = request.strict and 1 or wanted
  local has_retries = take_retries(wanted)
  if #taken < wanted and not (request.strict and has_retries) then
    local oldest, positions = scored('ZRANGE', endpoint .. 'pending', '0', digits(wanted - #taken - 1), 'WITHSCORES')
    take(oldest, 'pending', positions)
  end
end
