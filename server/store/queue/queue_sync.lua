-- One sync of a receiver with an endpoint's queue: it hands in results, renews its leases, frees
-- those that nobody holds, and claims more events.
--
-- ARGV: the holder ("IDENTITY:RUN"); the request, as names and numbers (add_named in queue.c),
-- which ends with 'results' and their count; the results; then the claims that are still held.
-- Returns { paused, ms until there is more to do (a minute at most), lost tokens, { token, attempts used, record }... }.
local me, request, at = ARGV[1], { wanted = 0, history_ms = 0, history_bytes = 0 }, 2
repeat
  request[ARGV[at]], at = tonumber(ARGV[at + 1]), at + 2
until request.results
local identity, again_ms = me:match('^[^:]*'), 60000

-- An identity is NAME.PLACE, or in release 0.1 a bare name. A state_dir that has moved, or been
-- copied, keeps its name and gets another place.
local name = identity:match('^[^.]*')
local function is_namesake(claim)
  return claim.identity and claim.identity:match('^[^.]*') == name
end

-- This sets nothing, and only a full Redis refuses it.
local is_full = request.results > 0 and type(redis.pcall('SET', endpoint .. 'nothing', '', 'XX')) == 'table'
write_even_if_full()
local flags = call('HMGET', endpoint .. 'flags', 'paused', 'retry_after')
local paused, retry_after_ms = flags[1] and 1 or 0, tonumber(flags[2]) or 0

--include queue_sync.claims.lua
--include queue_sync.results.lua
--include queue_sync.choose.lua

for done = 0, request.results - 1, STEP do
  at = take_results(at, math.min(STEP, request.results - done))
end
local lost = request.renews and renew_leases(at) or {}
move_released()
if trim_history(request.history_ms, request.history_bytes) == STEP then
  again_ms = 0
end
if request.wanted > 0 and paused == 0 then
  choose(request.wanted)
end
if releases.pending then
  announce('changed')
end
return { paused, again_ms, lost, taken }
