-- The next events in order of position, as one moment saw them, so that none slips between two states.
-- ARGV: a set of states as bits, two positions to stay between, whether oldest first, the most to
-- take from one state, and whether to leave the positions out, which are half of the work.
-- Returns the position reached, or 0 at the end, for each state "TOKEN POSITION TOKEN ...", and whether
-- its pending events are sure to be untried.
local wanted, oldest_first, last_offset = tonumber(ARGV[1]), ARGV[4] == '1', digits(ARGV[5] - 1)
local range, from, to = 'ZRANGEBYSCORE', '(' .. ARGV[2], '(' .. ARGV[3]
if not oldest_first then
  range, from, to = 'ZREVRANGEBYSCORE', to, from
end

call('HLEN', endpoint .. 'tries') -- If that key is damaged, a search must say so, though it may never need it.
local page, keys = { '0' }, {}
for index, state in ipairs(STATES) do
  page[index + 1] = ''
  if bit.band(wanted, bit.lshift(1, index - 1)) > 0 and call('ZCARD', endpoint .. state) > 0 then
    keys[index] = endpoint .. state
    local last = call(range, keys[index], from, to, 'WITHSCORES', 'LIMIT', last_offset, '1')[2]
    if last then
      page[1], to = digits(last), last
    end
  end
end
local scores = ARGV[6] == '1' and {} or { 'WITHSCORES' }
for index, key in pairs(keys) do
  page[index + 1] = table.concat(call(range, key, from, to, unpack(scores)), ' ')
end
local lowest = (oldest_first or page[1] == '0') and tonumber(ARGV[2]) or page[1] - 1
local untried_after = tonumber(redis.pcall('HGET', endpoint .. 'flags', 'untried_after'))
page[#STATES + 2] = untried_after and lowest >= untried_after and 1 or 0
return page
