-- Pauses the endpoint if ARGV[1] is 1, and resumes it otherwise.
write_even_if_full()
if ARGV[1] == '1' then
  call('HSET', endpoint .. 'flags', 'paused', '1')
else
  call('HDEL', endpoint .. 'flags', 'paused')
end
announce('changed')
