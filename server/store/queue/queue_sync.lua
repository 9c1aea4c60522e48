-- One sync of a receiver with an endpoint's queue: it hands in results, renews its leases, frees
-- those that nobody holds, and claims more events.
--
-- ARGV: the holder ("IDENTITY:RUN"); the request, which ends with 'results' and their count; the
-- results; then the claims that are still held.
-- Returns { paused, ms until there is more to do, lost tokens, each claim's token, attempts used and
-- record or its size, the tokens of events whose keys must be worked out, whether none is left to claim }.
--include queue.rules.lua
local me = ARGV[1]
local request, at = read_request(2, 'results')
local identity = me:match('^[^:]*')

-- An identity is NAME.PLACE, or in release 0.1 a bare name. A state_dir that has moved, or been
-- copied, keeps its name and gets another place.
local name = identity:match('^[^.]*')
local function is_namesake(claim)
  return claim.identity == identity or (claim.identity and claim.identity:match('^[^.]*') == name)
end

-- The news wakes an idle queue. Only claims need watching, since their holder may die.
local IDLE_MS, POLL_MS = 300000, 2000
local again_ms = IDLE_MS
local function sync_again_in(ms)
  again_ms = math.min(again_ms, math.max(math.ceil(ms), 0))
end

-- This sets nothing, and only a full Redis refuses it.
local is_full = request.results > 0 and type(redis.pcall('SET', endpoint .. 'nothing', '', 'XX')) == 'table'
write_even_if_full()

local function set_flag(flag, value) -- false removes it
  if value and value ~= flags[flag] then
    call('HSET', endpoint .. 'flags', flag, value)
  elseif flags[flag] and not value then
    call('HDEL', endpoint .. 'flags', flag)
  end
  flags[flag] = value
end

--include attempts.log.lua
--include queue_sync.claims.lua
--include queue_sync.results.lua
--include queue_sync.keys.lua
--include queue_sync.choose.lua

if not flags.untried_after then -- Any event that is pending already may have been tried.
  set_flag('untried_after', digits(newest_position('pending')))
end
fit_index_to_settings()
for done = 0, request.results - 1, STEP do
  at = take_results(at, math.min(STEP, request.results - done))
end
local lost = request.renews and renew_leases(at) or {}
make_moves()
if trim_history(request.history_ms or 0, request.history_bytes or 0) == STEP then
  sync_again_in(0)
end
if not flags.paused then
  local before_position = my_mark and update_index()
  if request.wanted then
    choose(request.wanted, before_position)
  end
end
store_changed_keys()
if not request.renews or next(claims) then
  sync_again_in(POLL_MS)
end
if has_put_back then
  announce('changed')
end
local is_drained = call('EXISTS', endpoint .. 'pending', endpoint .. 'retrying') == 0
return { flags.paused and 1 or 0, again_ms, lost, claimed, unknown_tokens, is_drained and 1 or 0 }
