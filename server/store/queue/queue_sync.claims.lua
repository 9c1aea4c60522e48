-- Making, renewing and releasing claims. All are read only by a sync that renews its leases.
local claims, stored = {}, request.renews and call('HGETALL', endpoint .. 'claims') or {}
for i = 1, #stored, 2 do
  claims[stored[i]] = read_claim(stored[i + 1])
end

local LEASE_MS = 15000 -- TRUSTED_MS in machine.c depends on it.
local deadline, this_sync = digits(now_ms + LEASE_MS), digits(request.number)
local function claim_text(position, started, claimed_by)
  return deadline .. ' ' .. position .. ' ' .. started .. ' ' .. me .. ':' .. claimed_by
end

-- It enters the new state first, because Redis never rolls back a script that fails.
local function move_all(tokens, from, to, positions)
  enter_all(tokens, to, positions)
  leave_all(tokens, from)
end

-- Claims these events, in order, as far as the reply has room for their records.
local REPLY_BYTES, taken, taken_bytes = 1048576, {}, 0
local function take(candidates, state, positions)
  local tokens, fields = {}, {}
  local tries = #candidates > 0 and call('HMGET', endpoint .. 'tries', unpack(candidates))
  for i, token in ipairs(candidates) do
    if taken_bytes > REPLY_BYTES then
      again_ms = 0
      break
    end
    local record = call('HGET', endpoint .. 'events', token) or ''
    taken[#taken + 1], taken_bytes = { token, tonumber(tries[i] or 0), record }, taken_bytes + #record
    tokens[i], fields[2 * i - 1], fields[2 * i] = token, token, claim_text(positions[i], '0', this_sync)
  end
  if #tokens > 0 then
    move_all(tokens, state, 'running', positions)
    call('HSET', endpoint .. 'claims', unpack(fields))
  end
end

-- The running events that move on, by their next state.
local releases = {}
local function release(token, state)
  local group = releases[state] or { tokens = {}, positions = {} }
  releases[state] = group
  table.insert(group.tokens, token)
  table.insert(group.positions, claims[token].position)
  claims[token] = nil
end

local function move_released()
  for state, group in pairs(releases) do
    for first = 1, #group.tokens, STEP do
      local last = math.min(first + STEP - 1, #group.tokens)
      move_all({ unpack(group.tokens, first, last) }, 'running', state, { unpack(group.positions, first, last) })
    end
  end
end

-- Of a claim that the receiver did not list. If it is ours, the reply that made it was lost,
-- unless this sync is an older one that comes late, from a connection that was given up.
local function is_abandoned(claim)
  if claim.holder == me then
    return tonumber(claim.number) < request.number
  end
  local has_expired = claim.deadline_ms < now_ms
  local is_of_last_run = claim.identity == identity or claim.identity == name or (has_expired and is_namesake(claim))
  return (request.is_first and is_of_last_run) or (request.may_take_over and has_expired)
end

-- From first on, ARGV has each held claim's token and whether it has started. Returns the lost tokens.
local function renew_leases(first)
  local lost, held = {}, {}
  for i = first, #ARGV, 2 do
    local token, claim, started = ARGV[i], claims[ARGV[i]], paused == 1 and ARGV[i + 1] == '1'
    held[token] = claim and claim.holder == me
    if not held[token] then
      lost[#lost + 1] = token
    elseif claim.deadline_ms - now_ms < LEASE_MS * 0.8 or (started and not claim.is_known_started) then
      call('HSET', endpoint .. 'claims', token, claim_text(claim.position, started and '1' or '0', claim.number))
    end
  end
  for token, claim in pairs(claims) do
    if not held[token] and is_abandoned(claim) then
      release(token, 'pending')
    end
  end
  return lost
end
