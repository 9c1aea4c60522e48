-- Making, renewing and releasing claims. All are read only by a sync that renews its leases.
local claims, stored = {}, request.renews and call('HGETALL', endpoint .. 'claims') or {}
for i = 1, #stored, 2 do
  claims[stored[i]] = read_claim(stored[i + 1])
end

-- If another program has destroyed claims, their events belong to nobody, and can be taken over.
if request.renews and call('ZCARD', endpoint .. 'running') > #stored / 2 then
  local running = call('ZRANGE', endpoint .. 'running', '0', '-1', 'WITHSCORES')
  for i = 1, #running, 2 do
    if not claims[running[i]] then
      claims[running[i]] = read_claim('')
      claims[running[i]].position = running[i + 1]
    end
  end
end

-- It enters the new state first, because Redis never rolls back a script that fails.
local function move_all(tokens, from, to, positions)
  enter_all(tokens, to, positions)
  leave_all(tokens, from, positions)
end

-- Moves are gathered by their two states, and then made together.
local moves = {}
local function plan_move(token, from, to, position)
  local route = from .. to
  local group = moves[route] or { from = from, to = to, count = 0, tokens = {}, positions = {} }
  local count = group.count + 1
  moves[route], group.count, group.tokens[count], group.positions[count] = group, count, token, position
end

local function make_moves()
  for _, group in pairs(moves) do
    for first = 1, group.count, STEP do
      local last = math.min(first + STEP - 1, group.count)
      move_all({ unpack(group.tokens, first, last) }, group.from, group.to, { unpack(group.positions, first, last) })
    end
  end
  moves = {}
end

-- Claims these events, in order, up to about CLAIM_BYTES of records. Each is a table of its token,
-- state and position. Lua hashes every byte that it reads, so past REPLY_BYTES the reply has only
-- the records' sizes, and loader.c fetches them.
local CLAIM_BYTES, REPLY_BYTES, claimed, taken_count = 1048576, 16384, {}, 0
local function take(events)
  if #events == 0 then
    return
  end
  local tokens, fields, bytes, records = {}, {}, 0, endpoint .. 'events'
  for i = 1, #events do
    tokens[i] = events[i].token
  end
  call('HLEN', endpoint .. 'claims') -- A wrong type must fail before any event is running without a claim.
  local tries = call('HMGET', endpoint .. 'tries', unpack(tokens))
  local deadline, rest = digits(now_ms + LEASE_MS) .. ' ', ' 0 ' .. me .. ':' .. digits(request.number)
  for i = 1, #events do
    if bytes > CLAIM_BYTES then
      sync_again_in(0)
      break
    end
    local event = events[i]
    local size = call('HSTRLEN', records, event.token)
    claimed[3 * i - 2], claimed[3 * i - 1], claimed[3 * i] = event.token, tries[i] or '0', size > 0 and size or ''
    taken_count, bytes = i, bytes + size
    fields[2 * i - 1], fields[2 * i] = event.token, deadline .. event.position .. rest
    plan_move(event.token, event.state, 'running', event.position)
  end
  for i, record in ipairs(bytes <= REPLY_BYTES and call('HMGET', records, unpack(tokens)) or {}) do
    claimed[3 * i] = record or ''
  end
  make_moves()
  call('HSET', endpoint .. 'claims', unpack(fields))
  set_flag('retried_last', events[taken_count].state == 'retrying' and '1')
end

local function release(token, position, state, wait_ms)
  if state == 'retrying' then
    call('ZADD', endpoint .. 'due', digits(now_ms + wait_ms), token)
  end
  plan_move(token, 'running', state, position)
  claims[token] = nil
end

-- A retry that is put back stays a retry, or it would get ahead of the new events. The first event
-- to be put back keeps its turn.
local has_put_back = false
local function put_back(token, position)
  local is_retry = call('HEXISTS', endpoint .. 'tries', token) == 1
  if not has_put_back then
    set_flag('retried_last', not is_retry and '1')
  end
  has_put_back = true
  release(token, position, is_retry and 'retrying' or 'pending', 0)
end

-- Of a claim that the receiver did not list. If it is ours, the reply that made it was lost,
-- unless this sync is an older one that comes late, from a connection that was given up.
local function is_abandoned(claim)
  if claim.holder == me then
    return tonumber(claim.number) < request.number
  end
  local has_expired = claim.deadline_ms < now_ms and not request.spares_lapsed
  local is_of_last_run = claim.identity == identity or claim.identity == name or (has_expired and is_namesake(claim))
  return (request.is_first and is_of_last_run) or (request.may_take_over and has_expired)
end

-- From first on, ARGV has each held claim's token and whether it has started. Returns the lost tokens.
local function renew_leases(first)
  local lost, held = {}, {}
  for i = first, #ARGV, 2 do
    local token, claim, started = ARGV[i], claims[ARGV[i]], flags.paused and ARGV[i + 1] == '1'
    held[token] = claim and claim.holder == me
    if not held[token] then
      lost[#lost + 1] = token
    elseif claim.deadline_ms - now_ms < LEASE_MS * 0.8 or (started and not claim.is_known_started) then
      claim.deadline_ms, claim.is_known_started = now_ms + LEASE_MS, started
      call('HSET', endpoint .. 'claims', token, claim_text(claim))
    end
  end
  for token, claim in pairs(claims) do
    if not held[token] and is_abandoned(claim) then
      put_back(token, claim.position)
    end
  end
  return lost
end
