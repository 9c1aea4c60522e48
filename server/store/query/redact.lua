-- Replaces a line of an attempt log. ARGV: the token, the line, its replacement.
local token = ARGV[1]
local key = endpoint .. 'attempts:' .. token
local log = call('GET', key) or ''
local first, last = log:find(ARGV[2], 1, true)
if first then
  write_even_if_full()
  call('SET', key, log:sub(1, first - 1) .. ARGV[3] .. log:sub(last + 1))
  charge(#ARGV[3] - #ARGV[2])
  charge(IS_HISTORY[state_of(token) or ''] and #ARGV[3] - #ARGV[2] or 0, 'history')
end
