-- Pauses the endpoint if ARGV[1] is 1, and resumes it otherwise.
write_even_if_full()
if ARGV[1] == '1' then
  call('HSETNX', endpoint .. 'flags', 'paused', digits(now_ms))
elseif call('HDEL', endpoint .. 'flags', 'paused') == 1 then
  call('HSET', endpoint .. 'flags', 'released_ms', digits(now_ms)) -- A pause does not count towards stuck_after.
end
announce('changed')
