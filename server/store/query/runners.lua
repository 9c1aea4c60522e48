-- Returns the names, parted by spaces, of the endpoints whose hooks some living receiver runs.
local names = {}
for _, who in ipairs(call('ZRANGEBYSCORE', store .. 'runners', digits(now_ms), '+inf')) do
  names[#names + 1] = call('HGET', store .. 'runner_endpoints', who) or ''
end
return table.concat(names, ' ')
