-- Returns the position of the event whose token is ARGV[1], or 0.
local _, position = state_of(ARGV[1])
return tonumber(position or 0)
