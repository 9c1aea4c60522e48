-- Pauses the endpoint if ARGV[1] is 1. Otherwise it resumes it, and ends a wait that its target asked for.
write_even_if_full()
if ARGV[1] == '1' then
  call('HSETNX', endpoint .. 'flags', 'paused', digits(now_ms))
else
  call('HDEL', endpoint .. 'flags', 'retry_after')
  if call('HDEL', endpoint .. 'flags', 'paused') == 1 then
    call('HSET', endpoint .. 'flags', 'released_ms', digits(now_ms)) -- A pause does not count towards stuck_after.
  end
end
announce('changed')
