-- Returns { a key of the wrong type or '', paused, oldest wait in ms, newest event's time in ms, the
-- count in each state... }. A key of the wrong type counts as empty.
--include keys.types.lua
local function number(...)
  return tonumber(redis.pcall(...)) or 0
end

local function stored_ms(state, rank)
  local position = redis.pcall('ZRANGE', endpoint .. state, rank, rank, 'WITHSCORES')[2]
  return position and math.floor(position / 1000)
end

local oldest_ms = math.min(stored_ms('pending', '0') or now_ms, stored_ms('retrying', '0') or now_ms, now_ms)
local counts = { wrong_key() or '', number('HEXISTS', endpoint .. 'flags', 'paused'), now_ms - oldest_ms, 0 }
for _, state in ipairs(STATES) do
  counts[4] = math.max(counts[4], stored_ms(state, '-1') or 0)
  counts[#counts + 1] = number('ZCARD', endpoint .. state)
end
return counts
