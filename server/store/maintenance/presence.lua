-- Notes which endpoints' hooks a receiver runs, and forgets the receivers that have lapsed.
-- ARGV: its identity; the names, parted by spaces; for how many ms that holds, or 0 for the one
-- receiver of a private Redis, who replaces any earlier one.
local identity, names, life_ms = ARGV[1], ARGV[2], tonumber(ARGV[3])
local lapses, endpoints = store .. 'runners', store .. 'runner_endpoints'
write_even_if_full()

local function forget(who)
  call('ZREM', lapses, who)
  call('HDEL', endpoints, who)
end

for _, who in ipairs(call('ZRANGEBYSCORE', lapses, '-inf', digits(now_ms))) do
  forget(who)
end
for _, who in ipairs(call('ZRANGEBYSCORE', lapses, '+inf', '+inf')) do
  forget(who)
end

if names == '' then
  forget(identity)
else
  call('ZADD', lapses, life_ms == 0 and '+inf' or digits(now_ms + life_ms), identity)
  if call('HGET', endpoints, identity) ~= names then
    call('HSET', endpoints, identity, names)
  end
end
