-- One step of a scan that makes the endpoint's ids and guards expire as its present dedup_ttl says,
-- and counts them anew. ARGV: the cursor, that TTL, the longest time left that an id of format 1 was
-- seen to have, 1 to change anything, and by how many ms a guard outlasts its id.
-- Returns { the next cursor, that longest time, keys forgotten, keys shortened, keys kept }.
--include ids.values.lua
local ttl_ms, longest_ms, changes, margin_ms = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1', tonumber(ARGV[5])
local forgotten, shortened, kept, latest_ms = 0, 0, 0, 0

-- An id of format 1 does not say when it came. It was given at least the longest time that any still
-- has, so this never takes it for older than it is. One that fits the new TTL may have been given that.
local function age_of(value, left_ms)
  local arrived_ms = arrival_of_id(value)
  if arrived_ms then
    return now_ms - arrived_ms
  end
  longest_ms = math.max(longest_ms, left_ms)
  return left_ms > ttl_ms + margin_ms and longest_ms - left_ms or 0
end

if changes then
  write_even_if_full()
end
if changes and ARGV[1] == '0' then
  call('DEL', endpoint .. 'id_expiry')
  charge(-account('ids'), 'ids')
end
local cursor = scan_keys(ARGV[1], true, function(key, kind)
  local value = (kind == 'id' or kind == 'guard') and redis.pcall('GET', key)
  if type(value) ~= 'string' then
    return
  end
  local left_ms = call('PTTL', key)
  local allowed_ms = ttl_ms + (kind == 'guard' and margin_ms or 0) - age_of(value, left_ms)
  local is_too_long = allowed_ms <= 0 or left_ms > allowed_ms + margin_ms
  if changes and is_too_long then
    call('PEXPIRE', key, digits(allowed_ms)) -- This deletes it if no time is left.
  end
  if allowed_ms <= 0 then
    forgotten = forgotten + 1
  else
    kept, shortened = kept + 1, shortened + (is_too_long and 1 or 0)
    latest_ms = math.max(latest_ms, math.min(left_ms, allowed_ms))
  end
end)
if changes and kept > 0 then
  charge(kept, 'ids')
  expect_expiry(kept, latest_ms)
end
return { cursor, longest_ms, forgotten, shortened, kept }
