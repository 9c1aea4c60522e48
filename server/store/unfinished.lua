-- Returns each endpoint that the store knows, and how many of its events are unfinished or dead.
local result = {}
for _, name in ipairs(call('SMEMBERS', store .. 'endpoints')) do
  local count = 0
  for _, state in ipairs(STATES) do
    count = count + (IS_HISTORY[state] and 0 or call('ZCARD', store .. '{' .. name .. '}:' .. state))
  end
  result[#result + 1] = { name, count }
end
return result
