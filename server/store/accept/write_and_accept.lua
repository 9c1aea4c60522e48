-- Writes records and accepts their events, in a Redis that is too full to take a transaction.
-- ARGV: that of accept.lua; then each event's endpoint, token and record; then the number of events.
write_even_if_full()
for at = #ARGV - 3 * ARGV[#ARGV], #ARGV - 1, 3 do
  use_endpoint(ARGV[at])
  redis.pcall('HSET', endpoint .. 'events', ARGV[at + 1], ARGV[at + 2]) -- accept.lua sees a failure.
end
--include accept.lua
