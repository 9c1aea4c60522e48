-- Returns the token of the event whose id has the key ARGV[1]: 0 if the id is not remembered, and 1,
-- which no event has, if only the id is.
--include ids.values.lua
local value = call('GET', ARGV[1])
return value and (token_of_id(value) or '1') or '0'
