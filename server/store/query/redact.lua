-- Replaces a line of an attempt log. ARGV: the token, the line, its replacement.
local token = ARGV[1]
local key = endpoint .. 'attempts:' .. token
local log = call('GET', key) or ''
local first, last = log:find(ARGV[2], 1, true)
if first then
  write_even_if_full()
  call('SET', key, log:sub(1, first - 1) .. ARGV[3] .. log:sub(last + 1))
  if IS_HISTORY[state_of(token) or ''] then
    call('HINCRBY', endpoint .. 'control', 'history_bytes', digits(#ARGV[3] - #ARGV[2]))
  end
end
